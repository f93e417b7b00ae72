package dev.steppe.agent.consul.http;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.hooks.network.NetworkSettings;
import dev.steppe.model.Refusal;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalCallersTest {
    private static final InetAddress ELSEWHERE = InetAddress.ofLiteral("203.0.113.9");

    private static LocalCallers boundTo(String... addresses) {
        return new LocalCallers(
                new ConsulApiSettings(null, List.of(addresses)),
                new NetworkSettings(List.of(), Path.of("."), "nomad", "172.26.64.0/20", ""));
    }

    @Test
    void anotherMachineIsServedOnlyIfTheOperatorNamedTheAddresses() {
        assertThatThrownBy(() -> boundTo().require(ELSEWHERE))
                .isInstanceOf(Refusal.class)
                .hasMessageContaining("--consul-bind");
        assertThatCode(() -> boundTo("0.0.0.0").require(ELSEWHERE)).doesNotThrowAnyException();
    }

    @Test
    void thisMachineIsServedFromEachOfItsAddresses() throws SocketException {
        NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(own -> !own.isLinkLocalAddress())
                .forEach(own -> assertThatCode(() -> boundTo().require(own)).doesNotThrowAnyException());
    }
}
