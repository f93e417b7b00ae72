package dev.steppe.scheduler.workload.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.kit.RunningService;
import dev.steppe.model.json.Json;
import dev.steppe.scheduler.replication.replica.InProcessSchedulers;
import dev.steppe.scheduler.store.writer.StateReplica;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The routes of quotas, their rights and the limit on variables, on one whole scheduler with ACLs. */
class QuotaApiTest {
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    private static InProcessSchedulers schedulers;
    private static RunningService scheduler;
    private static String root = "";

    @BeforeAll
    static void start(@TempDir Path home) {
        schedulers = new InProcessSchedulers(home);
        scheduler = schedulers.start("one", "--acl");
        InProcessSchedulers.eventually()
                .until(() -> scheduler.bean(StateReplica.class).leads());
        root = json("PUT", "/v1/acl/bootstrap", "").path("SecretID").asString();
    }

    @AfterAll
    static void stop() {
        HTTP.close();
        schedulers.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'Name': 'b'}                                                                   | does not match
            {'Limits': [{'RegionLimit': {'CPU': 1}}]}                                       | Region: is missing
            {'Limits': [{'Region': 'x'}, {'Region': 'x'}]}                                  | is limited twice
            {'Limits': [{'Region': 'x', 'RegionLimit': {'Memory': 5}}]}                     | Memory
            {'Limits': [{'Region': 'x', 'RegionLimit': {'CPU': 'much'}}]}                   | RegionLimit.CPU
            {'Limits': [{'Region': 'x', 'RegionLimit': {'Networks': [{'Mode': 'host'}]}}]}  | Mode
            {'Limits': [{'Region': 'x', 'RegionLimit': {'Devices': [{'Name': 'nvidia/'}]}}]} | VENDOR/TYPE
            {'Limits': [{'Region': 'x', 'VariablesLimit': 9223372036854775807}]}            | VariablesLimit
            """)
    void aMistakeIsRefusedByName(String body, String cause) {
        assertThat(call(root, "PUT", "/v1/quota/a", body)).startsWith("400").contains(cause);
    }

    @Test
    void theVariablesOfSeveralNamespacesShareALimitAndMayAlwaysShrink() {
        json("PUT", "/v1/namespace/one", "{}");
        String large = "{'Items': {'k': '%s'}}".formatted("x".repeat(60_000));
        IntStream.range(0, 17).forEach(number -> json("PUT", "/v1/var/v" + number + "?namespace=one", large));
        limitVariables(1);
        Stream.of("one", "two").forEach(it -> json("PUT", "/v1/namespace/" + it, "{'Quota': 'vars'}"));

        assertThat(call(root, "PUT", "/v1/var/more?namespace=two", large)).startsWith("400 quota exceeded");
        assertThat(call(root, "GET", "/v1/var/more?namespace=two", "")).startsWith("404");
        assertThat(json("GET", "/v1/quota/usage/vars", "").findValuesAsString("VariablesLimit"))
                .containsExactly("1");
        json("PUT", "/v1/var/v0?namespace=one", "{'Items': {'k': 'small'}}");
        json("PUT", "/v1/var/more?namespace=two", large);

        limitVariables(-1);
        json("PUT", "/v1/var/v1?namespace=one", "{'Items': {'k': 'small'}}");
        assertThat(call(root, "PUT", "/v1/var/tiny?namespace=two", "{'Items': {'k': 'v'}}"))
                .startsWith("400");
        assertThat(call(root, "DELETE", "/v1/quota/vars", "")).startsWith("400").contains("in use by namespace");
    }

    @Test
    void aQuotaIsReadByItsOwnRuleOrFromItsNamespaceAndWrittenOnlyByItsOwnRule() {
        Stream.of("mine", "theirs").forEach(it -> {
            json("PUT", "/v1/quota/" + it, "{}");
            json("PUT", "/v1/namespace/" + it, "{'Quota': '" + it + "'}");
        });
        String ownNamespace = "namespace \"mine\" { policy = \"write\" }\n";
        String member = token("member", ownNamespace);
        String denied = token("denied", ownNamespace + "quota { policy = \"deny\" }");
        String reader = token("reader", "quota { policy = \"read\" }");
        String writer = token("writer", "quota { policy = \"write\" }");

        assertThat(call(member, "GET", "/v1/quota-usages", "")).contains("mine").doesNotContain("theirs");
        assertThat(call(member, "PUT", "/v1/search?namespace=mine", "{'Context': 'quotas'}"))
                .contains("mine")
                .doesNotContain("theirs");
        assertThat(call(member, "GET", "/v1/steppe/usage", "")).contains("mine").doesNotContain("theirs");
        assertThat(call(reader, "GET", "/v1/quotas", "")).contains("mine", "theirs");
        assertThat(call(member, "GET", "/v1/quota/usage/mine", "")).startsWith("200");
        assertThat(call(writer, "PUT", "/v1/quota/mine", "{}")).startsWith("200");
        assertThat(List.of(
                        call(member, "GET", "/v1/quota/theirs", ""),
                        call(member, "GET", "/v1/steppe/usage?namespace=theirs", ""),
                        call(member, "PUT", "/v1/quota/mine", "{}"),
                        call(member, "PUT", "/v1/namespace/mine", "{}"),
                        call(member, "GET", "/v1/event/stream?topic=Quota", ""),
                        call(denied, "GET", "/v1/quota/mine", ""),
                        call(reader, "DELETE", "/v1/quota/mine", ""),
                        call("", "GET", "/v1/quotas", "")))
                .allMatch(it -> it.startsWith("403"));
    }

    private static void limitVariables(int mebibytes) {
        json("PUT", "/v1/quota/vars", "{'Limits': [{'Region': 'global', 'VariablesLimit': " + mebibytes + "}]}");
    }

    private static String token(String name, String rules) {
        json("PUT", "/v1/acl/policy/" + name, Json.MAPPER.writeValueAsString(Map.of("Name", name, "Rules", rules)));
        return json("PUT", "/v1/acl/token", "{'Type': 'client', 'Policies': ['" + name + "']}")
                .path("SecretID")
                .asString();
    }

    private static JsonNode json(String method, String path, String body) {
        String reply = call(root, method, path, body);
        assertThat(reply).startsWith("200 ");
        return Json.MAPPER.readTree(reply.substring(4));
    }

    private static String call(String token, String method, String path, String body) {
        HttpRequest request = HttpRequest.newBuilder(scheduler.uri().resolve(path))
                .header("X-Nomad-Token", token)
                .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                .build();
        return InProcessSchedulers.text(
                HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray()).join());
    }
}
