package dev.steppe.model.job;

/** Names a job. Keys sort by namespace, then ID. */
public record JobKey(String namespace, String id) implements Comparable<JobKey> {
    public static final String DEFAULT_NAMESPACE = "default";

    @Override
    public int compareTo(JobKey other) {
        int byNamespace = namespace.compareTo(other.namespace);
        return byNamespace != 0 ? byNamespace : id.compareTo(other.id);
    }

    @Override
    public String toString() {
        return namespace.equals(DEFAULT_NAMESPACE) ? id : id + " in namespace " + namespace;
    }
}
