package dev.steppe.agent.hooks.template;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.agent.testing.FakeCatalog;
import dev.steppe.agent.workspace.AllocationDirectory;
import dev.steppe.driver.TaskEnvironment;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.job.Template;
import dev.steppe.model.job.UnsupportedFunctions;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.protocol.Lookup;
import dev.steppe.model.protocol.TemplateDialect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplateRendererTest {
    private final FakeCatalog cluster = new FakeCatalog();
    private TemplateRenderDependencies inputs;

    @TempDir
    Path root;

    @BeforeEach
    void fill() {
        cluster.put("app", Map.of("mode", "fast", "site.yml", "x"));
        cluster.put("app/db", Map.of("user", "ada", "password", "s\"3"));
        cluster.put("app/port", Map.of("value", "80"));
        cluster.put("vault/kv/shop/db", Map.of("password", "swordfish("));
        cluster.put("login", Map.of("a", "admin", "b", "admin-swordfish", "c", "admin"));
        cluster.put("vault/kv/shop/deep/a.b", Map.of("data", "own"));
        cluster.add("web", 1, ServiceHealth.PASSING, "blue");
        cluster.add("web", 2, ServiceHealth.CRITICAL, "blue");
        cluster.add("web", 3, ServiceHealth.PASSING, "v1.2");
    }

    private TemplateRenderer renderer() {
        TaskEnvironment environment = new TaskEnvironment(Map.of("A", "a"), Map.of("node.unique.name", "n"));
        return new TemplateRenderer(
                environment,
                environment,
                new AllocationDirectory(root).task("main"),
                "default",
                new TemplateDestinations(Set.of(), Set.of()),
                null);
    }

    private String render(String source) {
        TemplateRenderer renderer = renderer();
        Template template = JsonInput.read("{}".getBytes(StandardCharsets.UTF_8), Template.class);
        Map<Lookup.Query, Lookup.Answer> known = new HashMap<>();
        while (true) {
            inputs = new TemplateRenderDependencies(known);
            String text = renderer.render(template, source, inputs, false);
            if (inputs.allAnswered()) {
                return text;
            }
            inputs.answers().keySet().forEach(query -> known.put(query, cluster.answer(query)));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ env "A" }}{{ env "node.unique.name" }}{{ env "NONE" }}{{ envOrDefault "NONE" "d" }} => and
            {{ with nomadVar "app/db" }}{{ .user }} {{ .user.Value }} {{ .password | toJSON }} [{{ .none }}] {{ .Keys }}{{ end }} => ada ada "s\\"3" [] [password user]
            {{ with nomadVar "app/port@default" }}{{ range .Tuples }}{{ .K }}={{ .V }}{{ end }} {{ .Metadata.Path }} {{ toJSON . }}{{ end }} => value=80 app/port {"value":"80"}
            {{ nomadVarExists "none" }} {{ nomadVarList "app/" }} => false [app/db app/port]
            {{ key "app/db/user" }} {{ key "/app/port" }} {{ key "app/site.yml" }} {{ keyOrDefault "app/none" "d" }} => ada 80 x d
            {{ range ls "app" }}{{ .Key }}={{ .Value }};{{ end }} => mode=fast;port=80;site.yml=x;
            {{ range tree "app/" }}{{ .Key }};{{ end }} {{ (tree "app" | explode).db.user }} => db/password;db/user;mode;port;site.yml; ada
            {{ range service "web" }}{{ .Address }}:{{ .Port }}/{{ .ServiceMeta.zone }};{{ end }} => 127.0.0.1:1/a;127.0.0.1:3/a;
            {{ len (service "blue.web|any") }} {{ len (service "v1.2.web") }} {{ len (service "web@dc2") }} {{ len (service "web" "critical") }} => 2 1 0 1
            {{ len (nomadService "web") }} {{ len (nomadService 2 "k" "web") }} {{ len (nomadService "none") }} => 3 2 0
            {{ range $group, $all := service "web" | byMeta "zone,n|int,x" }}{{ $group }}={{ len $all }}{{ end }} => a_00000__no_x_=2
            {{ sprig_env "A" }} {{ sprig_expandenv "$A${A}[$PATH]" }} {{ sprig_getHostByName "127.0.0.1" }} => a aa[] 127.0.0.1
            {{ sockaddr `GetAllInterfaces | include "flags" "loopback|up" | attr "string"` }} => 127.0.0.1/8
            {{ with secret " /kv/data/shop/db " }}{{ .Data.data.password }} {{ .Data.password }} {{ .Data.data | toJSON }}{{ end }} => swordfish( <no value> {"password":"swordfish("}
            {{ with secret "kv/shop/db" }}{{ .Data.data.password }} {{ .Data.password }} {{ .Data | toJSON }} {{ .Data.none }}{{ end }} => swordfish( swordfish( {"password":"swordfish("} <no value>
            {{ (secret "kv/shop/deep/a.b").Data.data }} {{ secrets "kv/metadata/shop/" }} {{ secrets "kv" }} {{ secrets "kv/sho" }} => own [db deep/] [shop/] []
            {{ range services }}{{ (index (service .Name) 0).Port }}{{ end }} => 1
            {{ range $tag, $all := service "web|any" | byTag }}{{ $tag }}={{ len $all }};{{ end }} => blue=2;v1.2=1;
            """)
    void readsTheEnvironmentVariablesAndTheCatalogue(String source, String expected) {
        assertThat(render(source)).isEqualTo(expected);
    }

    @Test
    void aKeyOfTheStoreComesBeforeAVariable() {
        cluster.put("shop", Map.of("mode", "variable", "only", "variable"));
        Map.of("shop/mode", "key", "shop/empty", "", "shop/folder/", "", "shop/folder/a", "1", "shopping", "x")
                .forEach(cluster::putKey);

        assertThat(
                        render(
                                "{{ key \"shop/mode\" }} {{ keyExists \"shop/empty\" }} {{ keyOrDefault \"shop/empty\" \"d\" }}"))
                .isEqualTo("key true d");
        assertThat(render("{{ range tree \"shop\" }}{{ .Key }}={{ .Value }};{{ end }}"))
                .isEqualTo("empty=;folder/a=1;mode=key;only=variable;");
    }

    @Test
    void rendersNothingWhileSomethingRequiredIsMissing() {
        assertThat(render("{{ key \"a/b\" }}{{ (nomadVar \"c\").d | toUpper }}"))
                .isNull();
        assertThat(inputs.missing()).containsExactly("key \"a/b\"", "variable \"c\"");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ pkiCert "pki/issue/web" }} => needs a real Vault, since it issues a certificate
            {{ secret "kv/shop/db?version=1" }} => needs a real Vault, since it asks for a version
            {{ secret "kv/a" "password=swordfish" }} => needs a real Vault, since it writes
            {{ secret "kv/../nomad/jobs" }} => a path has
            {{ regexMatch (secret "kv/shop/db").Data.password "a" }} => line 1: regexMatch
            {{ mustEnv (secret "kv/shop/db").Data.password }} => mustEnv: [hidden] is not set
            {{ mustEnv (nomadVar "login").b }} => mustEnv: [hidden] is not set
            """)
    void aMistakeWithASecretIsNamedWithoutItsValue(String source, String cause) {
        assertThatThrownBy(() -> render(source)).hasMessageContaining(cause).hasMessageNotContaining("swordfish");
    }

    @Test
    void readsNeitherAnotherNamespaceNorAFileOutsideTheTask() {
        assertThatThrownBy(() -> render("{{ nomadVar \"app@other\" }}")).hasMessageContaining("its own namespace");
        assertThatThrownBy(() -> render("{{ file \"../other/secrets/key\" }}")).hasMessageContaining("escapes");
    }

    @Test
    void validationKnowsExactlyTheFunctionsThatRenderingHas() {
        assertThat(renderer()
                        .functions(new TemplateRenderDependencies(Map.of()), false)
                        .names())
                .containsExactlyInAnyOrderElementsOf(TemplateDialect.FUNCTIONS)
                .allMatch(name -> UnsupportedFunctions.reason(name).isEmpty());
    }
}
