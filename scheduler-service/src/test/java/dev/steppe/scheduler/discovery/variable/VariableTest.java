package dev.steppe.scheduler.discovery.variable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.kit.RunningService;
import dev.steppe.kit.trust.SecretSettings;
import dev.steppe.model.ErrorDetail;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.encryption.EncryptionSettings;
import dev.steppe.scheduler.store.encryption.StoredSecretCipher;
import dev.steppe.scheduler.store.schema.discovery.VariableTable;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VariableTest {
    private static final String OLD_KEY = "an old key of enough length";
    private static final String NEW_KEY = "a new key of enough length";

    @TempDir
    Path home;

    private InProcessSchedulers schedulers;
    private RunningService scheduler;

    @BeforeEach
    void prepare() {
        schedulers = new InProcessSchedulers(home);
    }

    @AfterEach
    void stop() {
        schedulers.close();
    }

    private void restart(String... flags) {
        schedulers.close();
        prepare();
        scheduler = schedulers.start("one", flags);
        InProcessSchedulers.eventually().until(scheduler.bean(StateReplica.class)::leads);
    }

    private String call(String method, String path, String body) {
        return InProcessSchedulers.text(
                schedulers.send(scheduler, method, path, body.replace('\'', '"').getBytes(StandardCharsets.UTF_8)));
    }

    private static long modifyIndex(String reply) {
        return Json.MAPPER.readTree(reply.substring(4)).get("ModifyIndex").asLong();
    }

    @Test
    void checkAndSetGuardsWritesAndDeletesAndBadInputIsNamed() {
        restart();
        long index = modifyIndex(call("PUT", "/v1/var/app/db?cas=0", "{'Items': {'user': 'ada'}}"));
        assertThat(call("PUT", "/v1/var/app/db?cas=0", "{'Items': {'user': 'bob'}}"))
                .startsWith("409")
                .contains("ada");
        assertThat(call("PUT", "/v1/var/none?cas=7", "{'Items': {'a': 'b'}}"))
                .startsWith("409")
                .contains("\"ModifyIndex\":0");
        CompletableFuture<String> blocked =
                CompletableFuture.supplyAsync(() -> call("GET", "/v1/var/app/db?index=" + index, ""));
        long next = modifyIndex(call("PUT", "/v1/var/app/db?cas=" + index, "{'Items': {'user': 'eve'}}"));
        assertThat(blocked.join()).contains("eve", "\"CreateIndex\":" + index);
        assertThat(call("GET", "/v1/vars?prefix=app&namespace=*", ""))
                .contains("app/db")
                .doesNotContain("eve", "Items");
        assertThat(call("DELETE", "/v1/var/app/db?cas=" + index, "")).startsWith("409");
        assertThat(call("DELETE", "/v1/var/app/db?cas=" + next, "")).startsWith("204");
        assertThat(call("GET", "/v1/var/app/db", "")).startsWith("404 variable not found");

        String items = "{'Items': {'a': 'b'}}";
        assertThat(call("PUT", "/v1/var/a@b", items)).startsWith("400 invalid path");
        assertThat(call("PUT", "/v1/var/vault/a%3Fb", items)).startsWith("400 invalid path");
        for (String path : List.of("a.b", "vault/kv/*.example.com/ada@b%20%C3%A9%25")) {
            assertThat(call("PUT", "/v1/var/" + path, items)).startsWith("200");
            assertThat(call("DELETE", "/v1/var/" + path, "")).startsWith("204");
        }
        assertThat(call("PUT", "/v1/var/nomad/mine", items)).startsWith("400").contains("reserved");
        HttpResponse<byte[]> nowhere = schedulers.send(
                scheduler,
                "PUT",
                "/v1/var/a?namespace=nowhere",
                items.replace('\'', '"').getBytes(StandardCharsets.UTF_8));
        assertThat(InProcessSchedulers.text(nowhere)).isEqualTo("404 namespace not found");
        assertThat(nowhere.headers().firstValue(ErrorDetail.HEADER).orElseThrow())
                .contains("nowhere");
        assertThat(call("PUT", "/v1/var/a?cas=x", items)).startsWith("400").contains("cas");
        assertThat(call("PUT", "/v1/var/a", "{}")).startsWith("400").contains("Items");
        assertThat(call("PUT", "/v1/var/a", "{'Items': {'a': '" + "é".repeat(32 * 1024) + "'}}"))
                .startsWith("400")
                .contains("64KiB");
        assertThat(call("GET", "/v1/vars", "")).isEqualTo("200 []");
    }

    @Test
    void isStoredEncryptedAndMovesToANewKeyWithoutChangingItsIndex() throws IOException {
        restart("--variable-key", OLD_KEY);
        String written = call("PUT", "/v1/var/findable", "{'Items': {'password': 'swordfish'}}");
        StringBuilder stored = new StringBuilder();
        try (Stream<Path> files = Files.walk(home)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                stored.append(Files.readString(file, StandardCharsets.ISO_8859_1));
            }
        }
        assertThat(Stream.of("findable", "password", "swordfish", OLD_KEY).filter(text -> stored.indexOf(text) >= 0))
                .containsExactly("findable");

        restart("--variable-key", NEW_KEY);
        assertThat(call("GET", "/v1/var/findable", "")).startsWith("503").contains("STEPPE_VARIABLE_OTHER_KEYS");

        restart("--variable-key", NEW_KEY, "--variable-other-keys", OLD_KEY);
        Set<String> active = Set.of(scheduler.bean(VariableKeyring.class).activeId());
        InProcessSchedulers.eventually()
                .until(() -> scheduler
                        .bean(StateReplica.class)
                        .state()
                        .variables()
                        .keyIds()
                        .equals(active));
        assertThat(call("GET", "/v1/var/findable", "")).isEqualTo(written);
    }

    @Test
    void readsTheFirstFormatOnlyAtThePathThatItWasWrittenFor() {
        VariableKeyring keyring = new VariableKeyring(
                new StoredSecretCipher(new EncryptionSettings(null, List.of()), new SecretSettings(OLD_KEY, null)));
        Function<String, VariableTable.EncryptedVariable> at = path -> new VariableTable.EncryptedVariable(
                "default",
                path,
                "v1-098441852314",
                "dHdlbHZlIGJ5dGVzJTdPxiBzUf/eEBXOzOEypTcD8oMcuE74BCp+dwqS9qYFu5Q=",
                1,
                1,
                Instant.EPOCH,
                Instant.EPOCH);
        assertThat(keyring.open(at.apply("app")).items()).isEqualTo(Map.of("a", "b"));
        assertThatThrownBy(() -> keyring.open(at.apply("other"))).hasMessageContaining("altered");
    }
}
