package dev.steppe.scheduler.federation.region;

import dev.steppe.kit.region.FederationSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.acl.AuthMethod;
import dev.steppe.scheduler.store.state.StateTableReadAccess;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Copies auth methods between regions. Each region encrypts client secrets with its own key, and the federation's secret does on the way. */
@Component
final class AuthMethodReplication {
    private final StoredSecretCipher own;
    private final FederationSettings settings;

    AuthMethodReplication(StoredSecretCipher own, FederationSettings settings) {
        this.own = own;
        this.settings = settings;
    }

    List<AuthMethod> outgoing(StateTableReadAccess state) {
        return state.rows(AuthMethod.TABLE).all().stream()
                .map(method -> reencrypted(method, own, transit()))
                .toList();
    }

    /** A method whose secret is unchanged keeps its ciphertext, so that it compares as equal. */
    List<AuthMethod> incoming(List<AuthMethod> methods, StateTableReadAccess state) {
        return methods.stream()
                .map(method -> state.rows(AuthMethod.TABLE)
                        .find(method.name())
                        .map(known -> method.withClientSecret(known.config().clientSecret()))
                        .filter(kept -> secretOf(kept, own).equals(secretOf(method, transit())))
                        .orElseGet(() -> reencrypted(method, transit(), own)))
                .toList();
    }

    private StoredSecretCipher transit() {
        return new StoredSecretCipher(Objects.requireNonNull(settings.federationSecret()));
    }

    /** A secret that cannot be read stays as it is: that fails its own sign-ins, and not the whole copy. */
    private static AuthMethod reencrypted(AuthMethod method, StoredSecretCipher from, StoredSecretCipher to) {
        return secretOf(method, from)
                .map(plain -> method.withClientSecret(to.sealText(method.secretOwner(), plain)))
                .orElse(method);
    }

    private static Optional<String> secretOf(AuthMethod method, StoredSecretCipher cipher) {
        return cipher.openText(method.secretOwner(), method.config().clientSecret());
    }
}
