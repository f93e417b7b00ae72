package dev.steppe.jobspec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.steppe.model.job.MountOptions;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import dev.steppe.model.volume.VolumeSpec;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class VolumeFileTest {
    @Test
    void aFileBecomesTheApisVolume() {
        VolumeSpec volume = read("""
                id           = "data"
                plugin_id    = "disks"
                capacity_min = "1.5 GiB"
                capacity_max = "2G"
                capability { access_mode = "single-node-writer" }
                secrets { key = "hush" }
                mount_options {
                  fs_type     = "ext4"
                  mount_flags = ["noatime"]
                }
                topology_request {
                  required {
                    topology { segments { rack = "r1" } }
                    topology { segments { "example.com/zone" = "a" } }
                  }
                }
                """);

        assertThat(List.of(volume.requestedCapacityMin(), volume.requestedCapacityMax()))
                .containsExactly(3L << 29, 2_000_000_000L);
        assertThat(volume.requestedCapabilities())
                .containsExactly(new VolumeSpec.VolumeCapability("single-node-writer", "file-system"));
        assertThat(volume.mountOptions()).isEqualTo(new MountOptions("ext4", List.of("noatime")));
        assertThat(volume.secrets()).isEqualTo(Map.of("key", "hush"));
        assertThat(volume.requestedTopologies().required())
                .extracting(VolumeSpec.Topology::segments)
                .containsExactly(Map.of("rack", "r1"), Map.of("example.com/zone", "a"));
        assertThat(read(Json.MAPPER.writeValueAsString(volume))).isEqualTo(volume);
    }

    @Test
    void aMistakeIsNamed() {
        assertThatThrownBy(() -> read("capacity_min = \"lots\"")).hasMessageContaining("a size such as");
        assertThatThrownBy(() -> read("capacity_min = \"99999999P\"")).hasMessageContaining("a size such as");
        assertThatThrownBy(() -> read("plugin = \"disks\"")).hasMessageContaining("plugin");
    }

    private static VolumeSpec read(String text) {
        return JsonInput.read(Json.bytes(VolumeFile.parse("volume.hcl", text)), VolumeSpec.class);
    }
}
