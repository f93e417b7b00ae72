package dev.steppe.model.protocol;

import java.util.Map;

/** What a group's allocations on one node use, by allocation ID. One that has no figures yet is left out. */
public record GroupUsage(Map<String, Figures> allocations) {
    /** On the agent, with a ticket. It takes {@code namespace}, {@code job} and {@code group}. */
    public static final String ROUTE = "/internal/v1/usage";

    /** {@code cpuPercent} is of one core. */
    public record Figures(double cpuPercent, double cpuMhz, long memoryBytes) {
        public Figures plus(Figures other) {
            return new Figures(cpuPercent + other.cpuPercent, cpuMhz + other.cpuMhz, memoryBytes + other.memoryBytes);
        }
    }
}
