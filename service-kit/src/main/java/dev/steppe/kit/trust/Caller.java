package dev.steppe.kit.trust;

/** Who made an internal call. */
public sealed interface Caller {
    record Scheduler() implements Caller {}

    record Gateway() implements Caller {}

    /** Holds the join token, and so may register a node. */
    record JoiningAgent() implements Caller {}

    /** Only a claim, until the secret is checked against the one that the node registered with. */
    record Node(String id, String secret) implements Caller {
        @Override
        public String toString() {
            return "Node[" + id + "]";
        }
    }
}
