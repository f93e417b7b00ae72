package dev.steppe.agent.hooks.vault;

/** A call to Vault failed. The message is fit for a task's events: it holds no secret, and is the same each time. */
final class VaultException extends Exception {
    private static final long serialVersionUID = 1;

    enum Kind {
        /** Down, sealed or failing, which says nothing about the token or the secret. */
        UNAVAILABLE,
        DENIED,
        NOT_FOUND,
        INVALID
    }

    private final Kind kind;

    VaultException(Kind kind, String message) {
        super(message, null, false, false);
        this.kind = kind;
    }

    Kind kind() {
        return kind;
    }

    String reason() {
        return String.valueOf(getMessage());
    }
}
