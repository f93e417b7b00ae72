package dev.steppe.jobspec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TypedFilesTest {
    private static final String JOB = "variable \"tag\" { default = \"old\" }\njob \"a\" { meta { tag = var.tag } }";

    @ParameterizedTest
    @ValueSource(strings = {"tag=stable", "tag = example.com", "other = [a]", "other = { k = v }"})
    void aBareWordInAVariableFileIsRefused(String line) {
        assertThatThrownBy(() -> tag(ParseOptions.DEFAULT.withVariableFile("v.hcl", "\n" + line, false)))
                .hasMessageContaining("v.hcl:2:")
                .hasMessageContaining("has no quotes");
    }

    @Test
    void aQuotedReferenceIsStillLeftForTheAgent() {
        assertThat(tag(ParseOptions.DEFAULT.withVariableFile("v", "tag = \"${node.class}\"", true)))
                .isEqualTo("${node.class}");
    }

    @Test
    void aMisspeltVariableIsReportedButAnotherJobsIsNot() {
        List<String> reported = new ArrayList<>();
        ParseOptions options = ParseOptions.DEFAULT
                .withMisspellingListener(reported::add)
                .withEnvironment(Map.of("NOMAD_VAR_tags", "new", "NOMAD_VAR_database", "x"));
        assertThat(tag(options)).isEqualTo("old");
        assertThat(tag(options.withVariable("tag", "set"))).isEqualTo("set");
        assertThat(reported).containsExactly("the job declares no variable \"tags\"; did you mean \"tag\"?");
    }

    @Test
    void aStoredVariablesJsonKeysMayBeInAnyCaseButMustBeKnown() {
        assertThat(VariableFile.parse("f", "{\"path\": \"p\", \"items\": {\"k\": \"v\"}}"))
                .hasToString("{\"Items\":{\"k\":\"v\"},\"Path\":\"p\"}");
        assertThatThrownBy(() -> VariableFile.parse("f", "{\"Itmes\": {}}"))
                .hasMessageContaining("did you mean \"Items\"");
        assertThatThrownBy(() -> VariableFile.parse("f", "items { user = me }")).hasMessageContaining("has no quotes");
    }

    @Test
    void aByteOrderMarkDoesNotReachTheDecodingFunctions() {
        for (String call : List.of(
                "csvdecode(\"\uFEFFk\\nv\")[0].k", "jsondecode(\"\uFEFF\\\"v\\\"\")", "yamldecode(\"\uFEFFk: v\").k")) {
            assertThat(tag(ParseOptions.DEFAULT.withVariableFile("v", "tag = " + call, true)))
                    .isEqualTo("v");
        }
    }

    private static String tag(ParseOptions options) {
        return JobFile.parse("job", JOB, options).at("/Meta/tag").asString();
    }
}
