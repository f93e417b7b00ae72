package dev.steppe.gotemplate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.steppe.gotemplate.sockaddr.IpNetwork;
import dev.steppe.gotemplate.sockaddr.NodeAddress;
import dev.steppe.gotemplate.sockaddr.SockaddrFunctions;
import dev.steppe.gotemplate.sprig.SprigFunctions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class FunctionLibraryTest {
    private static final List<NodeAddress> ADDRESSES = List.of(
            address("lo", "loopback", false, "127.0.0.1/8"),
            address("lo", "loopback", false, "::1"),
            address("docker0", "broadcast", false, "172.17.0.1/16"),
            address("eth0", "broadcast", true, "fe80::1/64"),
            address("eth0", "broadcast", true, "fd00:0:0:1::2/64"),
            address("eth0", "broadcast", true, "10.1.2.3/24"),
            address("eth1", "broadcast", false, "11.0.0.7/24"));
    private static final FunctionRegistry FUNCTIONS = FunctionRegistry.standard(new PlainTemplateHost());

    static {
        SprigFunctions.addTo(FUNCTIONS);
        SockaddrFunctions.addTo(FUNCTIONS, () -> ADDRESSES);
    }

    private static NodeAddress address(String name, String kind, boolean isDefault, String network) {
        return new NodeAddress(name, List.of("up", kind), isDefault, IpNetwork.parse(network));
    }

    private static String render(String source) {
        return GoTemplate.parse(source, "{{", "}}", FUNCTIONS).render(false);
    }

    static Stream<Arguments> recorded() throws IOException {
        try (InputStream in = FunctionLibraryTest.class.getResourceAsStream("functions.txt")) {
            return Stream.of(new String(in.readAllBytes(), StandardCharsets.UTF_8).split("\n\n", -1))
                    .skip(1)
                    .map(text -> Arguments.of((Object[]) text.stripTrailing().split("\n", 2)));
        }
    }

    @ParameterizedTest
    @MethodSource("recorded")
    void rendersAsNomadDid(String source, String expected) {
        assertThat(render(source).replace("\n", "⏎").stripTrailing()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            GetPrivateIP => 10.1.2.3
            GetPrivateIPs => 10.1.2.3 fd00:0:0:1::2 172.17.0.1
            GetPublicIP => 11.0.0.7
            GetInterfaceIP "eth0" => 10.1.2.3
            GetDefaultInterfaces | exclude "flags" "link-local unicast" | sort "-type" | join "address" "," => fd00:0:0:1::2,10.1.2.3
            GetAllInterfaces | include "rfc" "1918" | sort "size" | offset "-1" | limit 1 | attr "name" => eth0
            . | unique "name" | join "name" "," => lo,docker0,eth0,eth1
            """)
    void picksAmongTheNodesAddresses(String expression, String expected) {
        assertThat(render("{{ sockaddr `" + expression + "` }}")).isEqualTo(expected);
    }

    @Test
    void aTimestampTakesALayout() {
        assertThat(render("{{ timestamp }} {{ timestamp `2006-01-02 MST` }} {{ timestamp `unix` }}"))
                .matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ \\d{4}-\\d\\d-\\d\\d UTC \\d{10}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sprig_genCA `ca` 2",
                "sprig_genCAWithKey `ca` 2 (sprig_genPrivateKey `ecdsa`)",
                "sprig_genCAWithKey `ca` 2 (sprig_genPrivateKey `ed25519`)"
            })
    void opensslAcceptsASignedCertificateAndItsKey(String authority, @TempDir Path home) throws Exception {
        String[] parts = render("""
                {{ $ca := %s }}{{ $ca = sprig_buildCustomCert (sprig_b64enc $ca.Cert) (sprig_b64enc $ca.Key) }}
                {{- $leaf := sprig_genSignedCertWithKey "a, b" (sprig_list "10.0.0.1") (sprig_list "shop.test") 1 $ca (sprig_genPrivateKey "ecdsa") }}
                {{- $ca.Cert }}|{{ $leaf.Cert }}|{{ $leaf.Key }}""".formatted(authority)).split("\\|", -1);
        Files.writeString(home.resolve("ca"), parts[0]);
        Files.writeString(home.resolve("cert"), parts[1]);
        Files.writeString(home.resolve("key"), parts[2]);
        String check =
                "openssl verify -CAfile ca -purpose sslserver -verify_hostname shop.test -verify_ip 10.0.0.1 cert"
                        + " && openssl pkey -in key -pubout > public && openssl x509 -in cert -noout -pubkey | cmp public";
        Process openssl = new ProcessBuilder("sh", "-c", check)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .start();

        assertThat(openssl.getInputStream()).hasContent("cert: OK");
        assertThat(openssl.waitFor()).isZero();
    }

    @Test
    void aSelfSignedCertificateNeedsNoNames() throws Exception {
        String pem = render("{{ (sprig_genSelfSignedCert `shop` nil nil 1).Cert }}");
        X509Certificate certificate = (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(pem.getBytes(StandardCharsets.UTF_8)));

        certificate.verify(certificate.getPublicKey());
        assertThat(certificate.getSubjectX500Principal().getName()).isEqualTo("CN=shop");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            {{ sprig_until 9999999999 }} => at most
            {{ sprig_seq 9999999999 }} => at most
            {{ sprig_repeat 9999999999 "x" }} => longer than
            {{ sprig_nindent 8000000 "a\\nb" }} => longer than
            {{ sprig_wrapWith 1 (sprig_repeat 99999 "x") (sprig_repeat 99999 "y") }} => longer than
            {{ sprig_replace "" (sprig_repeat 99999 "x") (sprig_repeat 99999 "y") }} => longer than
            {{ sprig_randAlpha 9999999 }} => from 0 to
            {{ $l := sprig_list 1 }}{{ range loop 60 }}{{ $l = sprig_concat $l $l }}{{ end }} => too much work
            {{ $l := sprig_list 1 }}{{ range loop 60 }}{{ $l = sprig_list $l $l }}{{ end }}{{ sprig_deepCopy $l }} => too much work
            {{ $l := sprig_list 1 }}{{ range loop 60 }}{{ $l = sprig_list $l $l }}{{ end }}{{ sprig_dict "a" $l | toTOML }} => longer than
            {{ $d := sprig_dict }}{{ $_ := sprig_set $d "a" $d }}{{ sprig_merge $d $d }} => levels deep
            {{ $d := sprig_dict }}{{ $_ := sprig_set $d "a" $d }}{{ sprig_deepEqual $d $d }} => levels deep
            {{ range loop 999 }}{{ sprig_genPrivateKey "ed25519" }}{{ end }} => too much work
            {{ parseYAML "&a [*a]" }} => levels deep
            {{ parseYAML "a: [hunter2" }} => the YAML is malformed
            {{ parseYAML "!!java.io.File hunter2" }} => the YAML is malformed
            {{ sprig_semver "hunter2" }} => sprig_semver: an argument is malformed
            {{ sprig_mustToDate "2006" "hunter2" }} => malformed
            {{ sprig_genCAWithKey "a" 1 "hunter2" }} => as PEM text
            {{ sprig_div 1 0 }} => division by zero
            {{ sprig_fail "set the licence" }} => set the licence
            {{ sockaddr "GetPrivateIp" }} => sockaddr: function "GetPrivateIp" not defined
            """)
    void refusesWhatIsTooLargeOrMalformedAndShowsNoValue(String source, String cause) {
        assertThatThrownBy(() -> render(source))
                .isInstanceOf(TemplateException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void everyFunctionGivesAValueOrATemplateErrorForAnyArguments() {
        List<String> values = List.of(
                "nil",
                "0",
                "-1",
                "3",
                "9223372036854775807",
                "1e308",
                "true",
                "``",
                "`a`",
                "`é/%z 1.x`",
                "`2006`",
                "(sprig_list)",
                "(sprig_list nil 1 `a`)",
                "(sprig_dict `a` nil)",
                "(splitToMap `,` `=` `a=b`)",
                "sprig_now");
        Random random = new Random(1);
        for (String name : new TreeSet<>(FUNCTIONS.names())) {
            boolean slow = name.matches("sprig_(gen.*|bcrypt|htpasswd)");
            for (int attempt = 0; attempt < (slow ? 0 : 200); attempt++) {
                String source = random.ints(1 + attempt % 3, 0, values.size())
                        .mapToObj(values::get)
                        .collect(Collectors.joining(" ", "{{ " + name + " ", " }}"));
                Throwable thrown = catchThrowable(() -> render(source));
                assertThat(thrown == null || thrown instanceof TemplateException)
                        .as("%s: %s", source, thrown)
                        .isTrue();
            }
        }
    }
}
