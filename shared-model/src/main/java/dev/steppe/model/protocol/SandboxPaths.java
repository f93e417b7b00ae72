package dev.steppe.model.protocol;

import java.util.Set;
import java.util.regex.Pattern;

/** Where the files of an {@code exec} or {@code java} task would meet the host's. Validation and agents share the rules. */
public final class SandboxPaths {
    private static final Set<String> DRIVERS = Set.of("exec", "java");
    private static final Set<String> COVERED =
            Set.of("bin", "dev", "lib", "lib32", "lib64", "proc", "sbin", "sys", "usr");
    private static final Pattern RESERVED =
            Pattern.compile("ld[.-].*|nsswitch\\.conf|passwd|group|userdb|perl|alternatives");

    private SandboxPaths() {}

    public static boolean applyTo(String driver) {
        return DRIVERS.contains(driver);
    }

    /** Whether the host's directory of that name is mounted over the task's. */
    public static boolean isCovered(String topDirectory) {
        return COVERED.contains(topDirectory);
    }

    /** Whether that entry of {@code /etc} decides which code is loaded, or who a user is. */
    public static boolean isReservedInEtc(String name) {
        return RESERVED.matcher(name).matches();
    }
}
