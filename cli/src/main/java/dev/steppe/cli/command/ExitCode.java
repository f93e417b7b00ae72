package dev.steppe.cli.command;

/** The exit codes that scripts written for Nomad expect. */
public final class ExitCode {
    public static final int OK = 0;
    public static final int FAILED = 1;
    public static final int NOT_PLACED = 2;
    public static final int PLAN_HAS_CHANGES = 1;
    public static final int PLAN_FAILED = 255;

    private ExitCode() {}
}
