package dev.steppe.model.version;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FeatureVersionsTest {
    enum Kind {
        OLD,
        @SinceFeatureVersion(2)
        NEW
    }

    record Leaf(Kind kind, @SinceFeatureVersion(2) Object addedLater) {}

    record Root(List<Map<String, Leaf>> taskGroups) {}

    @SinceFeatureVersion(2)
    record NewRow(int any) {}

    @Test
    void emptyValuesAreNoUse() {
        assertThat(new Object[] {null, "", 0, 0L, 0.0, false, Duration.ZERO, List.of(), Map.of()})
                .allSatisfy(value -> assertThat(FeatureVersions.firstUseBeyond(1, new Leaf(Kind.OLD, value)))
                        .isEmpty());
    }

    @Test
    void anyOtherValueIsAUseUntilItsVersion() {
        assertThat(List.of("x", -1, 0.5, true, Duration.ofNanos(1), List.of(""), Map.of("", ""), Kind.OLD))
                .allSatisfy(value -> {
                    assertThat(FeatureVersions.firstUseBeyond(1, new Leaf(Kind.OLD, value)))
                            .isPresent();
                    assertThat(FeatureVersions.firstUseBeyond(2, new Leaf(Kind.OLD, value)))
                            .isEmpty();
                });
    }

    @Test
    void aRefusalNamesTheFeatureInTheApisWordsAndTheCommand() {
        Root nested = new Root(List.of(Map.of(), Map.of("web", new Leaf(Kind.OLD, "x"))));

        assertThat(refusal(nested))
                .startsWith("TaskGroups[1][web].AddedLater in the thing needs feature version 2")
                .endsWith("`steppe cluster upgrade`");
        assertThat(refusal(new Leaf(Kind.NEW, null))).startsWith("Kind = new in the thing needs");
        assertThat(refusal(new NewRow(0))).startsWith("the thing needs");
    }

    @Test
    void aMemberThatSaysNothingRunsTheFirstRelease() {
        assertThat(new String[] {null, "", "x", "x/y"})
                .allSatisfy(text -> assertThat(SoftwareRelease.parse(text)).isEqualTo(SoftwareRelease.FIRST));
        assertThat(SoftwareRelease.parse(SoftwareRelease.CURRENT.text())).isEqualTo(SoftwareRelease.CURRENT);
    }

    private static String refusal(Object value) {
        return FeatureVersions.firstUseBeyond(1, value).orElseThrow().refusal("the thing", 1);
    }
}
