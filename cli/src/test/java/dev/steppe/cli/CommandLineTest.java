package dev.steppe.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.cli.ScriptedGateway.Result;
import dev.steppe.cli.command.ApiCommand;
import dev.steppe.model.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class CommandLineTest {
    private static final String JOBS = "[{'ID':'a\\u001b[2Jb','Status':'running'}]";

    @AutoClose
    private final ScriptedGateway gateway = new ScriptedGateway();

    @Test
    void anUnreachableGatewayIsOneLine() {
        gateway.close();

        Result result = gateway.run("job", "status");

        assertThat(result.exit()).isEqualTo(1);
        assertThat(result.err())
                .startsWith("Error: cannot reach " + gateway.address())
                .hasLineCount(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            jbo status                       | 1   | unknown command "jbo"; did you mean "job"?
            job stauts                       | 1   | did you mean "status"?
            job run -detatch a               | 1   | did you mean "-detach"?
            job run                          | 1   | Missing required parameter: 'FILE'
            job run -var a a                 | 1   | -var takes name=value
            job run missing.hcl              | 1   | there is no file missing.hcl
            job plan missing.hcl             | 255 | there is no file missing.hcl
            job scale web many               | 1   | such as 5, +2 or -1
            job scale -check-index 0 web 1   | 1   | it is never 0
            job status -address ftp://a      | 1   | is not an address
            node drain a                     | 1   | one of -enable, -disable and -monitor
            node drain -dry-run -disable a   | 1   | does not go with -disable
            what-if                          | 1   | at least one of -drain
            what-if -add a                   | 1   | such as node-1=3
            what-if -lose-where rack         | 1   | as in '${meta.rack} = r2'
            var get a/../b                   | 1   | is not a path
            snapshot restore missing         | 1   | there is no file missing
            job                              | 1   | Usage: steppe job
            """)
    void aMistakeIsNamedAndNothingIsSent(String words, int exit, String message) {
        Result result = gateway.run(words.split(" ", -1));

        assertThat(result.err()).contains(message).doesNotContain("Exception");
        assertThat(result.exit()).isEqualTo(exit);
        assertThat(gateway.requests).isEmpty();
    }

    @Test
    void aFlagOutranksSteppesVariableWhichOutranksNomads() {
        gateway.on("GET /v1/jobs", 200, "[]");
        gateway.environment.put("NOMAD_TOKEN", "nomad");
        gateway.run("job", "status");
        gateway.environment.put("STEPPE_TOKEN", "steppe");
        gateway.run("status");
        gateway.run("job", "status", "--token", "--flag");

        assertThat(gateway.requests)
                .extracting(ScriptedGateway.Request::token)
                .containsExactly("nomad", "steppe", "--flag");
    }

    @Test
    void usersTextStaysInItsPlaceInAnAddress() {
        gateway.run("job", "status", "-namespace=a&b", "x/y ?{}");

        assertThat(gateway.requests.getFirst().line()).isEqualTo("GET /v1/job/x%2Fy%20%3F%7B%7D?namespace=a%26b");
    }

    @Test
    void onlyATerminalGetsColourAndNobodyGetsAJobsControlCharacters() {
        gateway.on("GET /v1/jobs", 200, JOBS);
        assertThat(gateway.run("job", "status").out()).contains("a?[2Jb").doesNotContain("\u001b");

        gateway.terminal = true;
        assertThat(gateway.run("job", "status").out()).contains("a?[2Jb", "\u001b[32mrunning");
        assertThat(gateway.run("job", "status", "-no-color").out()).doesNotContain("\u001b");
    }

    @Test
    void variablesCountInTheOrderGivenAndFunctionsReadFiles(@TempDir Path directory) throws IOException {
        String file = Files.writeString(directory.resolve("v.hcl"), "a = \"file\"\nb = \"file\"")
                .toString();
        gateway.environment.putAll(Map.of("NOMAD_VAR_a", "environment", "NOMAD_VAR_c", "environment"));
        gateway.input = """
                variables { a = "", b = "", c = "" }
                job j { name = "${var.a} ${var.b} ${var.c} ${fileexists("%s")}" }""".formatted(file);

        Result result = gateway.run("job", "run", "-output", "-var", "a=flag", "-var-file", file, "-var=b=x=y", "-");

        assertThat(Json.MAPPER.readTree(result.out()).at("/Job/Name").asString())
                .isEqualTo("file x=y environment true");
    }

    @Test
    void aJobIsValidatedEvenWithoutACluster() {
        gateway.close();
        assertThat(gateway.run("job", "validate", "../examples/hello.nomad.hcl").exit())
                .isZero();

        gateway.input = "job j { group g {} }";
        Result result = gateway.run("job", "validate", "-json", "-");

        assertThat(result.exit()).isEqualTo(1);
        assertThat(Json.MAPPER.readTree(result.out()).get("ValidationErrors")).isNotEmpty();
    }

    @Test
    void completionKnowsCommandsAndOptions() {
        assertThat(gateway.run("completion").out()).contains("_picocli_steppe_job_scale", "-check-index");
    }

    @Test
    void aJobNamedByItsStartIsStoppedOnlyWhenConfirmed() {
        gateway.on("GET /v1/jobs", 200, "[{'ID':'web'}]").on("GET /v1/job/web", 200, "{'ID':'web'}");
        gateway.on("DELETE /v1/job/web", 200, "{}");

        assertThat(gateway.run("job", "stop", "web", "w").err()).contains("Add -yes");
        assertThat(gateway.requests).noneMatch(it -> it.line().startsWith("DELETE"));

        gateway.terminal = true;
        gateway.input = "y\n";
        assertThat(gateway.run("job", "stop", "w").out()).contains("Stopped job \"web\"");
    }

    @Test
    void completionAsksTheClusterThatTheLineNamesForTheRightKindOfName() {
        gateway.on("GET /v1/jobs", 200, "[{'ID':'web'},{'ID':'db'}]")
                .on("GET /v1/nodes", 200, "[{'ID':'1f','Name':'node-1'}]");
        gateway.on("GET /v1/allocations", 200, "[{'ID':'9c','Name':'web.g[0]'}]");
        assertThat(completed("w", "stop --namespace=team w")).isEqualTo("web\n");
        assertThat(gateway.requests.getFirst().line()).contains("namespace=team");
        assertThat(completed("", "node drain -deadline 1h")).isEqualTo("node-1\n");
        assertThat(completed("1", "node meta read -node-id 1")).isEqualTo("1f\n");
        assertThat(completed("", "alloc logs -f")).isEqualTo("9c\n");
        assertThat(completed("d", "alloc exec -job d")).isEqualTo("db\n");
        assertThat(completed("", "job scale web") + completed("", "job") + completed("", "job run"))
                .isEmpty();
    }

    @Test
    void everyCommandWithAResultTakesATemplate() {
        gateway.on("GET /v1/jobs", 200, "[{'ID':'web','ModifyIndex':12345678,'Stop':false}]");
        assertThat(gateway.run("job", "status", "-t", "{{range .}}{{.ID}} {{.ModifyIndex}} {{.Stop}}{{end}}")
                        .out())
                .isEqualTo("web 12345678 false\n");
        assertThat(withoutTemplate(CommandTree.whole())).containsOnly("steppe alloc logs");
    }

    @Test
    void anArgumentThatWasNotValidTextIsRefused() {
        assertThat(gateway.run("var", "put", "p", "city=Troms\uFFFD").err()).contains("pass UTF-8");
        assertThat(gateway.requests).isEmpty();
    }

    @Test
    void theExamplesThatInitWritesAreValidAndReplaceNothing(@TempDir Path directory) {
        gateway.close();
        String file = directory.resolve("example.hcl").toString();
        assertThat(gateway.run("job", "init", file, "-short").exit()).isZero();
        assertThat(gateway.run("job", "validate", file).exit()).isZero();
        assertThat(gateway.run("node", "pool", "init", file).err()).contains("already exists");
    }

    private String completed(String word, String line) {
        return gateway.run(("__complete " + word + " steppe " + line).split(" ", -1))
                .out();
    }

    private static Stream<String> withoutTemplate(CommandLine command) {
        boolean lacks = command.getCommand() instanceof ApiCommand
                && !command.getCommandSpec().optionsMap().containsKey("-t");
        return lacks
                ? Stream.of(command.getCommandSpec().qualifiedName())
                : command.getSubcommands().values().stream().flatMap(CommandLineTest::withoutTemplate);
    }
}
