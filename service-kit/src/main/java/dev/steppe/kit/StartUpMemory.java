package dev.steppe.kit;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Gives back the memory that only the start needed, which an idle JVM never does: most of the heap, and what the compilers
 * have freed. Where the property {@code dev.steppe.pageOut} is set, the pages of the JVM's library and start-up cache go
 * too. Each that is needed after all is then read from its file again, which suits an agent but slows a server's warm-up.
 */
public final class StartUpMemory {
    /** Beyond this the heap holds a large state, and collecting it would be a long pause for little gain. */
    private static final long MOST_HEAP_BYTES = 256 << 20;

    /** A service's first calls, such as an agent's registration, are part of its start. */
    private static final Duration SETTLING_TIME = Duration.ofSeconds(3);

    private static final int MADV_RANDOM = 1;
    private static final int MADV_PAGEOUT = 21;
    private static final Pattern START_UP_CODE =
            Pattern.compile("(\\p{XDigit}+)-(\\p{XDigit}+) r-.p .*(\\.aot|/libjvm\\.so)");

    private StartUpMemory() {}

    public static void releaseOnceSettled() {
        LockSupport.parkNanos(SETTLING_TIME.toNanos());
        release();
    }

    public static void release() {
        Runtime runtime = Runtime.getRuntime();
        if (runtime.totalMemory() - runtime.freeMemory() > MOST_HEAP_BYTES) {
            return;
        }
        System.gc();
        if (System.getProperty("os.name").equals("Linux")) {
            try {
                releasePages();
            } catch (Throwable e) {
                LoggerFactory.getLogger(StartUpMemory.class).debug("Kept the memory of the start", e);
            }
        }
    }

    @SuppressWarnings("restricted")
    private static void releasePages() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle madvise = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("madvise"),
                FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));
        MethodHandle trim = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("malloc_trim"), FunctionDescriptor.of(JAVA_INT, JAVA_LONG));
        int _ = (int) trim.invokeExact(0L);
        if (!Boolean.getBoolean("dev.steppe.pageOut")) {
            return;
        }
        for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
            Matcher code = START_UP_CODE.matcher(mapping);
            if (code.matches()) {
                long start = Long.parseLong(code.group(1), 16);
                long length = Long.parseLong(code.group(2), 16) - start;
                int _ = (int) madvise.invokeExact(start, length, MADV_RANDOM); // or one page would bring back hundreds
                int _ = (int) madvise.invokeExact(start, length, MADV_PAGEOUT);
            }
        }
    }
}
