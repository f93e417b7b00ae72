package dev.steppe.kit.trust;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.settings.StartupFailure;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CallersTest {
    private final Callers callers = new Callers(new SecretSettings("cluster", "join"));

    @Test
    void eachCredentialProvesItsOwnRole() {
        assertThat(identify(Credential.scheduler("cluster").headers())).isEqualTo(new Caller.Scheduler());
        assertThat(identify(Credential.gateway("cluster").headers())).isEqualTo(new Caller.Gateway());
        assertThat(identify(Credential.joiningAgent("join").headers())).isEqualTo(new Caller.JoiningAgent());
        assertThat(identify(Credential.node("id", "own").headers())).isEqualTo(new Caller.Node("id", "own"));
    }

    @Test
    void whatAGatewaySendsCannotPassAsASchedulers() {
        Map<String, String> headers =
                new HashMap<>(Credential.gateway("cluster").headers());
        headers.put(Credential.ROLE_HEADER, "scheduler");

        assertThat(headers.values()).doesNotContain("cluster");
        assertThatThrownBy(() -> identify(headers)).hasMessageStartingWith("Permission denied");
    }

    @Test
    void aWrongOrMissingSecretIsDenied() {
        for (Credential wrong :
                List.of(Credential.none(), Credential.scheduler("join"), Credential.joiningAgent("cluster"))) {
            assertThatThrownBy(() -> identify(wrong.headers())).hasMessageStartingWith("Permission denied");
        }
    }

    @Test
    void theTwoSecretsMustDiffer() {
        assertThatThrownBy(() -> new Callers(new SecretSettings("same", "same")))
                .isInstanceOf(StartupFailure.class);
    }

    private Caller identify(Map<String, String> headers) {
        return callers.identify((HttpServletRequest) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {HttpServletRequest.class},
                (_, _, args) -> headers.get((String) args[0])));
    }
}
