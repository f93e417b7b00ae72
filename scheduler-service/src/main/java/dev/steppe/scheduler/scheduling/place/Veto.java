package dev.steppe.scheduler.scheduling.place;

/** Why a node cannot take an allocation. {@code reason} is in the words that a failed placement shows. */
public sealed interface Veto extends Offer {
    String reason();

    /** The node breaks a rule, and more room on it would not help. */
    record Filtered(String reason) implements Veto {}

    /** The node has {@code lacking} too little of a resource, in that resource's unit. */
    record Exhausted(String reason, long lacking) implements Veto {}
}
