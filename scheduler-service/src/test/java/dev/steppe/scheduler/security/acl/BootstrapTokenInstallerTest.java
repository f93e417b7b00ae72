package dev.steppe.scheduler.security.acl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.guard.AclMode;
import dev.steppe.scheduler.api.rights.AclResolver;
import dev.steppe.scheduler.store.schema.acl.AclToken;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import org.junit.jupiter.api.Test;

class BootstrapTokenInstallerTest {
    private static final String TOKEN = "11111111-2222-3333-4444-555555555555";

    @Test
    void theTokenIsMadeOnceAndStaysDeleted() {
        InMemoryStateWriter writer = new InMemoryStateWriter();
        BootstrapTokenInstaller installer =
                new BootstrapTokenInstaller(new BootstrapTokenSettings(TOKEN), new AclMode(true));

        installer.install(writer);
        AclToken token = writer.state()
                .aclTokens()
                .withSecretHash(AclResolver.hash(TOKEN))
                .orElseThrow();
        writer.change(tx -> tx.delete(token));
        installer.install(writer);

        assertThat(token.management()).isTrue();
        assertThat(writer.state().aclTokens().withPrefix("")).isEmpty();
    }

    @Test
    void aTokenThatWouldBeOfNoUseIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> new BootstrapTokenSettings("hunter2"))
                .hasMessageContaining("UUID")
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> new BootstrapTokenInstaller(new BootstrapTokenSettings(TOKEN), new AclMode(false)))
                .hasMessageContaining("--acl");
    }
}
