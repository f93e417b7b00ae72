package dev.steppe.jobspec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mistakes in the templates and scripts that a job file holds. */
class EmbeddedTextTest {
    private static String job(String templateBody) {
        return "job \"a\" {\n group \"g\" {\n task \"t\" {\n template {\n" + templateBody + "\n}\n}\n}\n}\n";
    }

    private static void parse(String text) {
        JobFile.parse("a.hcl", text, ParseOptions.DEFAULT.withTemplateCheck());
    }

    @Test
    void aMistakeInAHeredocIsShownAtItsLineInTheFile() {
        String text = job("data = <<-EOT\n  ${1}\n  {{ env `A` | toUper }}\n  EOT");

        assertThatThrownBy(() -> parse(text))
                .hasMessageStartingWith(
                        "a.hcl:7:3: in this template, function \"toUper\" not defined; did you mean \"toUpper\"?");
        assertThat(JobFile.parse("a.hcl", text, ParseOptions.DEFAULT).toString())
                .contains("toUper");
    }

    @Test
    void aMistakeInComputedTextIsShownAtItsArgumentWithTheTemplatesOwnLine() {
        assertThatThrownBy(() -> parse(job("left_delimiter = \"[[\"\ndata = join(\"\\n\", [\"{{\", \"[[ end }}\"])")))
                .hasMessageStartingWith("a.hcl:6:8: in this template, line 2: unexpected {{end}}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "${NAME:-x}",
                "${#LIST[@]}",
                "${FILE%.txt}",
                "${FILE##*/}",
                "${LIST[@]}",
                "${A//x/y}",
                "${A^^}",
                "${@}",
                "${!A}",
                "${FILE%ext}",
                "${A/x/y}",
                "${1:?no}"
            })
    void shellSyntaxIsNamedWithItsEscapedForm(String shell) {
        assertThatThrownBy(() -> parse(job("data = <<EOT\necho " + shell + "\nEOT")))
                .hasMessageStartingWith("a.hcl:6:")
                .hasMessageContaining("shell syntax")
                .hasMessageContaining("write $${");
    }
}
