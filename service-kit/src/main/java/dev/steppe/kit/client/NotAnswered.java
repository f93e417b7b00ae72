package dev.steppe.kit.client;

/** One attempt at a call got no answer, and it is safe to make another. */
final class NotAnswered extends RuntimeException {
    private static final long serialVersionUID = 1;

    NotAnswered(String why) {
        super(why, null, false, false);
    }
}
