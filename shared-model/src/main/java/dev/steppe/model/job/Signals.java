package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The signals that a job or an operator may name. */
public final class Signals {
    private static final List<String> STANDARD = List.of(
            "SIGABRT",
            "SIGALRM",
            "SIGBUS",
            "SIGCONT",
            "SIGFPE",
            "SIGHUP",
            "SIGILL",
            "SIGINT",
            "SIGIO",
            "SIGIOT",
            "SIGKILL",
            "SIGPIPE",
            "SIGPROF",
            "SIGQUIT",
            "SIGSEGV",
            "SIGSTOP",
            "SIGSYS",
            "SIGTERM",
            "SIGTRAP",
            "SIGTSTP",
            "SIGTTIN",
            "SIGTTOU",
            "SIGUSR1",
            "SIGUSR2",
            "SIGWINCH",
            "SIGXCPU",
            "SIGXFSZ");

    private static final int FIRST_REAL_TIME = 34;

    /** Linux's signals 34 to 64, by the names that {@code kill -l} and Docker give them. */
    private static final List<String> REAL_TIME = IntStream.rangeClosed(0, 30)
            .mapToObj(
                    n -> n == 0 ? "SIGRTMIN" : n <= 15 ? "SIGRTMIN+" + n : n < 30 ? "SIGRTMAX-" + (30 - n) : "SIGRTMAX")
            .toList();

    public static final List<String> NAMES =
            Stream.concat(STANDARD.stream(), REAL_TIME.stream()).toList();

    private Signals() {}

    public static boolean isRealTime(String name) {
        return REAL_TIME.contains(name.toUpperCase(Locale.ROOT));
    }

    /** The signal as every {@code kill} takes it: its name without {@code SIG} or, if it is real-time, its number. */
    public static String killArgument(String name) {
        int position = REAL_TIME.indexOf(name);
        return position < 0 ? name.replaceFirst("^SIG", "") : String.valueOf(FIRST_REAL_TIME + position);
    }

    public static void check(String name, Problems here) {
        String upper = name.toUpperCase(Locale.ROOT);
        if (!NAMES.contains(upper)) {
            String meant = upper.startsWith("SIG") ? upper : "SIG" + upper;
            here.error("unknown signal " + Problems.quote(name) + Spelling.didYouMean(meant, NAMES));
        }
    }
}
