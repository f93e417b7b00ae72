package dev.steppe.agent.driver;

/** How a run ended. {@code signal} is 0 unless one killed it, and {@code message} says anything unusual. */
public record Exit(int code, int signal, boolean outOfMemory, String message) {
    public static Exit of(int code) {
        return new Exit(code, 0, false, "");
    }

    /** The run is gone, and nothing tells how it ended. */
    public static Exit unknown(String message) {
        return new Exit(-1, 0, false, message);
    }

    public boolean successful() {
        return code == 0 && signal == 0;
    }
}
