package dev.steppe.model.protocol;

/**
 * The answer to {@code POST /internal/v1/gateway/ticket}: where to send a request under
 * {@code /v1/client}, and what lets it in.
 *
 * @param address the agent's {@code host:port}
 */
public record NodeTicket(String address, String ticket) {
    /** A user's request, as it will be sent to the agent. {@code nodeId} matters only if the path names no allocation. */
    public record Request(String method, String path, String query, String nodeId) {}

    @Override
    public String toString() {
        return "NodeTicket[" + address + "]";
    }
}
