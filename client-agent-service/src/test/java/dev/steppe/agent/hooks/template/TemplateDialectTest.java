package dev.steppe.agent.hooks.template;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.model.protocol.TemplateDialect;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplateDialectTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ if false }}{{ toUper "a" }}{{ end }} => function "toUper" not defined; did you mean "toUpper"?
            {{ with plugin "a" }}{{ end }} => "plugin" is not supported: it could reach outside
            {{ regexMatch "((a{1000}){1000}){1000}" "a" }} => too large
            {{ parseJSON "{hunter2" }} => the JSON is malformed
            """)
    void saysWhatIsWrongAndWhere(String source, String cause) {
        FunctionRegistry functions = FunctionRegistry.standard(new TemplateDialect());

        assertThatThrownBy(() ->
                        GoTemplate.parse("\n" + source, "{{", "}}", functions).render(false))
                .isInstanceOf(TemplateException.class)
                .hasMessageStartingWith("line 2: ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }
}
