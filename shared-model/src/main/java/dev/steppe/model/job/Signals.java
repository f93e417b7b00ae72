package dev.steppe.model.job;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import java.util.List;
import java.util.Locale;

/** The signals that a job or an operator may name. */
public final class Signals {
    public static final List<String> NAMES = List.of(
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

    private Signals() {}

    public static void check(String name, Problems here) {
        String upper = name.toUpperCase(Locale.ROOT);
        if (!NAMES.contains(upper)) {
            String meant = upper.startsWith("SIG") ? upper : "SIG" + upper;
            here.error("unknown signal " + Problems.quote(name) + Spelling.didYouMean(meant, NAMES));
        }
    }
}
