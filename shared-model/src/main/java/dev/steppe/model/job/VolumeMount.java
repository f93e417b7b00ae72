package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.json.Default;
import dev.steppe.model.version.SinceFeatureVersion;

/** Where a task mounts one of its group's volumes. */
public record VolumeMount(
        String volume,
        String destination,
        boolean readOnly,
        @Default("private") String propagationMode,

        @SinceFeatureVersion(2) @JsonProperty("SELinuxLabel")
        String selinuxLabel) {

    public VolumeMount(String volume, String destination, boolean readOnly, String propagationMode) {
        this(volume, destination, readOnly, propagationMode, "");
    }
}
