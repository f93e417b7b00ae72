package dev.steppe.agent.discovery.check;

/** The host and port at which a service or a check is reached. */
public record ServiceAddress(String host, int port) {
    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
