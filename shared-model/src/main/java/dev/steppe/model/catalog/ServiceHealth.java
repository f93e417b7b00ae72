package dev.steppe.model.catalog;

/** The health of a service instance, from best to worst. An instance without checks is passing. */
public enum ServiceHealth {
    PASSING,
    WARNING,
    /** Not checked yet. */
    PENDING,
    CRITICAL;

    public ServiceHealth orWorse(ServiceHealth other) {
        return compareTo(other) >= 0 ? this : other;
    }

    /** Whether an instance in this state is given traffic. A warning does not take it out. */
    public boolean takesTraffic() {
        return this == PASSING || this == WARNING;
    }
}
