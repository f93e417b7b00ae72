package dev.steppe.gateway.client;

import dev.steppe.kit.client.InternalHttpRequest;
import dev.steppe.kit.client.OpenStreamReauthorizer;
import dev.steppe.kit.socket.TextWebSocket;
import dev.steppe.kit.socket.WebSocketConnector;
import dev.steppe.kit.tls.ClientTlsContextSource;
import dev.steppe.kit.trust.AgentTicketSigner;
import dev.steppe.model.protocol.NodeTicket;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;

/** Carries the messages of one exec session between a client and an agent, without parsing them. */
public record ExecTunnel(
        NodeTicket ticket, String target, ClientTlsContextSource transport, OpenStreamReauthorizer authorizationWatch) {
    void start(TextWebSocket client) {
        Thread.ofVirtual().name("exec-in").start(() -> {
            try (authorizationWatch) {
                TextWebSocket agent = WebSocketConnector.open(
                        ticket.address() + target, transport, Map.of(AgentTicketSigner.HEADER, ticket.ticket()));
                authorizationWatch.onRevoked(_ -> {
                    client.fail("Permission denied: the token no longer allows this session");
                    agent.close();
                });
                Thread.ofVirtual().name("exec-out").start(() -> copyMessages(agent, client));
                copyMessages(client, agent);
            } catch (IOException e) {
                client.fail("the node's agent does not answer: " + e.getMessage());
            }
        });
    }

    /** The query string, escaped again: users type a command's JSON unescaped, and a URI cannot hold that. */
    public static String escapedQuery(HttpServletRequest request) {
        StringJoiner query = new StringJoiner("&");
        request.getParameterMap()
                .forEach((name, values) ->
                        query.add(InternalHttpRequest.segment(name) + "=" + InternalHttpRequest.segment(values[0])));
        return query.toString();
    }

    /** Carries a session to another gateway, which checks the caller's rights itself. */
    public static void relayToGateway(TextWebSocket client, Callable<TextWebSocket> connect, String destination) {
        Thread.ofVirtual().name("exec-in").start(() -> {
            try {
                TextWebSocket remote = connect.call();
                Thread.ofVirtual().name("exec-out").start(() -> copyMessages(remote, client));
                copyMessages(client, remote);
            } catch (Exception e) {
                client.fail(destination + " refused the session: " + e.getMessage());
            }
        });
    }

    private static void copyMessages(TextWebSocket from, TextWebSocket to) {
        try {
            for (var message = from.receive(); message.isPresent(); message = from.receive()) {
                to.send(message.get());
            }
            to.closeAs(from);
        } catch (IOException | InterruptedException _) {
            // The thread for the other direction sees the closed socket too, after it has delivered its pending
            // messages.
        }
    }
}
