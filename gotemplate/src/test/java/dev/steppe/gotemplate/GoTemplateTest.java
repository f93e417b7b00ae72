package dev.steppe.gotemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.steppe.gotemplate.sprig.SprigFunctions;
import java.util.Base64;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GoTemplateTest {
    private static String render(String source) {
        FunctionRegistry functions = FunctionRegistry.standard(new PlainTemplateHost());
        SprigFunctions.addTo(functions);
        return GoTemplate.parse(source, "{{", "}}", functions).render(false);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            a {{- " b " -}} c {{- /* gone */ -}} d => a b cd
            {{ -3 }} {{ 0x1F }} {{ 0o17 }} {{ 1_000 }} {{ 1.5e3 }} {{ 'a' }} {{ `\\n` }} => -3 31 15 1000 1500 97 \\n
            {{ "}}" }}{{ "\\u00e9\\x41\\101" }} => }}éAA
            {{ if 0 }}a{{ else if "" }}b{{ else }}c{{ end }} => c
            {{ with "x" }}{{ . }}{{ end }}{{ with $y := "" }}no{{ else }}[{{ $y }}]{{ end }} => x[]
            {{ $n := 0 }}{{ range loop 4 }}{{ $n = add $n . }}{{ end }}{{ $n }} => 6
            {{ $n := 1 }}{{ if true }}{{ $n := 2 }}{{ end }}{{ $n }} => 1
            {{ range $i, $w := split "," "a,b,c,d" }}{{ if eq $i 1 }}{{ continue }}{{ else if eq $w "d" }}{{ break }}{{ end }}{{ $w }}{{ end }} => ac
            {{ range $k, $v := parseJSON `{"b":1,"a":[true]}` }}{{ $k }}={{ $v }};{{ end }} => a=[true];b=1;
            {{ range loop 0 }}x{{ else }}none{{ end }} => none
            {{ define "t" }}<{{ . }}{{ $ }}>{{ end }}{{ template "t" 1 }}{{ executeTemplate "t" "a" | toUpper }} => <11><AA>
            {{ block "b" "x" }}{{ . }}{{ end }} => x
            {{ or "" 0 "z" (index (loop 0) 1) }} {{ and 1 "" (index (loop 0) 1) }}| => z |
            {{ (parseJSON `{"a":{"b":"c"}}`).a.b }} {{ (parseJSON "{}").a.b }} => c <no value>
            {{ eq 3 1 2 3 }} {{ lt "a" "b" }} {{ ge 1 2 }} {{ not 0 }} {{ len "é" }} {{ slice "abcd" 1 3 }} => true true false true 2 bc
            {{ subtract 2 5 }} {{ divide 2 7 }} {{ modulo 2 7 }} {{ multiply 2 1.5 }} {{ parseInt "" }} => 3 3 1 3 0
            {{ printf "%d %s %5.2f %x %08b %-4s| %v %t %q %e" "a" 1 2.0 "hi" 5 "a" nil true "é\\n" 1234.5 }} => %!d(string=a) %!s(int=1)  2.00 6869 00000101 a   | <nil> true "é\\n" 1.234500e+03
            {{ printf "%d" }} {{ printf "x" 1 }} {{ printf "%[2]s%[1]s %05d%%" "a" "b" }} {{ print 1 2 "a" 3 }} => %!d(MISSING) x%!(EXTRA int=1) ba %!d(string=b)% 1 2a3
            {{ $m := parseJSON `[1.5,1e21,1000000,"<x>",null]` }}{{ $m }} {{ toJSON $m }} => [1.5 1e+21 1e+06 <x> <nil>] [1.5,1e+21,1000000,"\\u003cx\\u003e",null]
            {{ "a.b.c" | replaceAll "." "/" }} {{ "k=v" | regexReplaceAll `(?P<k>\\w)=(\\w)` "$2=${k}$$" }} {{ "ab" | regexMatch "^a" }} => a/b/c v=k$ true
            {{ "baaac" | regexReplaceAll "a*" "-" }} => -b-c-
            {{ scratch.Set "a" 1 }}{{ scratch.SetX "a" 2 }}{{ scratch.Get "a" }} {{ scratch.Key "b" }} => 1 false
            {{ scratch.MapSet "m" "a/b" 1 }}{{ scratch.MapSet "m" "a/c" "x" }}{{ scratch.Get "m" | explodeMap | toJSON }} => {"a":{"b":1,"c":"x"}}
            {{ "a b&c" | urlquery }} {{ "hello wORLD" | toTitle }} {{ "aGk=" | base64Decode }} {{ md5sum "" }} => a+b%26c Hello WORLD hi d41d8cd98f00b204e9800998ecf8427e
            {{ sprig_list "a" "b" "a" | sprig_uniq | join "+" }} {{ "" | sprig_default "d" }} {{ split "," "a,b" | contains "b" }} => a+b d true
            """)
    void rendersAsGoDoes(String source, String expected) {
        assertThat(render(source)).isEqualTo(expected);
    }

    @Test
    void laysOutDocumentsOverLines() {
        assertThat(
                        render(
                                "{{ $m := parseJSON `{\"b\":[1],\"c\":{}}` }}{{ toJSONPretty $m }}\n{{ toYAML $m | indent 2 }}"))
                .isEqualTo("{\n  \"b\": [\n    1\n  ],\n  \"c\": {}\n}\n  b:\n  - 1\n  c: {}");
    }

    @Test
    void leavesOtherBracesAloneWhenGivenItsOwnDelimiters() {
        assertThat(GoTemplate.parse(
                                "{{ .x }} [[- len \"ab\" ]]",
                                "[[",
                                "]]",
                                FunctionRegistry.standard(new PlainTemplateHost()))
                        .render(false))
                .isEqualTo("{{ .x }}2");
    }

    @Test
    void writesBinaryFromBase64Unchanged() {
        byte[] binary = {
            0, (byte) 0xff, (byte) 0xc3, 0x28, (byte) 0xf0, (byte) 0x9f, (byte) 0x90, (byte) 0x80, (byte) 0xed
        };
        String source = "{{ base64Decode \"" + Base64.getEncoder().encodeToString(binary) + "\" }}";
        assertThat(LosslessUtf8Codec.encode(render(source))).isEqualTo(binary);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ if 1 }}x => this {{if}} has no {{end}}
            {{ end }} => unexpected {{end}}
            {{ print "a" => unclosed action
            {{ "a }} => unterminated quoted string
            {{ }} => ends too soon
            {{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }} => undefined variable "$x"
            {{ break }} => outside {{range}}
            {{ add 1 }} => add: wrong number of arguments: want 2, got 1
            {{ add "hunter2" 1 }} => add: argument 1 must be a number, but is string
            {{ eq 1 "1" }} => incompatible types
            {{ divide 0 1 }} => division by zero
            {{ index (loop 2) 2 }} => index out of range
            {{ define "t" }}{{ template "t" }}{{ end }}{{ template "t" }} => too deeply
            {{ define "t" }}{{ executeTemplate "t" }}{{ end }}{{ template "t" }} => too deeply
            {{ $l := loop 9999 }}{{ range $l }}{{ range $l }}{{ end }}{{ end }} => too much work
            {{ $s := "x" }}{{ range loop 99 }}{{ $s = print $s $s }}{{ end }} => longer than
            {{ $l := sprig_list 1 }}{{ range loop 60 }}{{ $l = sprig_list $l $l }}{{ end }}{{ toJSON $l }} => longer than
            {{ scratch.MapSet "m" "k" 1 }}{{ scratch.MapSet "m" "k" (scratch.Get "m") }}{{ scratch.Get "m" }} => levels deep
            {{ indent 9999999999 "x" }} => longer than
            {{ loop 9999999999 }} => at most
            """)
    void saysWhatIsWrongAndWhere(String source, String cause) {
        assertThatThrownBy(() -> render("\n" + source))
                .isInstanceOf(TemplateException.class)
                .hasMessageStartingWith("line 2: ")
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void refusesDeepNestingInsteadOfOverflowingTheStack() {
        for (String source : List.of(
                "{{" + "(".repeat(50_000) + "}}", "{{if 1}}".repeat(50_000), "{{" + ".a".repeat(50_000) + "}}")) {
            assertThatThrownBy(() -> render(source)).hasMessageContaining("levels deep");
        }
    }

    @Test
    void canBeToldToFailOnAMissingKey() {
        GoTemplate template = GoTemplate.parse(
                "{{ (parseJSON \"{}\").port }}", "{{", "}}", FunctionRegistry.standard(new PlainTemplateHost()));
        assertThatThrownBy(() -> template.render(true)).hasMessageContaining("no entry for key \"port\"");
    }

    @Property(seed = "1", tries = 3_000)
    void anyTextRendersOrFailsAsATemplate(@ForAll("soup") List<String> words) {
        Throwable thrown = catchThrowable(() -> render("{{" + String.join(" ", words) + "}}"));
        assertThat(thrown == null || thrown instanceof TemplateException)
                .as("%s", thrown)
                .isTrue();
    }

    @Provide
    Arbitrary<List<String>> soup() {
        String words =
                "}}{{ ( ) | . .a $ $x := = , if else end range with nil 1 -1 1.5 \"\" \"%5.2x\" \"a\" 'a' printf index slice len"
                        + " split loop eq or add indent toJSON toYAML scratch.Get parseJSON byTag byKey explode sprig_trunc regexReplaceAll";
        return Arbitraries.of(words.split(" ", -1)).list().ofMaxSize(5);
    }
}
