package dev.steppe.model.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.steppe.model.Problems;
import dev.steppe.model.json.Json;
import dev.steppe.model.json.JsonInput;
import java.util.List;

/** How a file system is mounted. The flags may hold a password. */
public record MountOptions(@JsonProperty("FSType") String fsType, List<String> mountFlags) {
    public static final MountOptions NONE = new MountOptions("", List.of());

    public static MountOptions of(Volume request, Problems problems) {
        return JsonInput.read(Json.MAPPER.valueToTree(request.mountOptions()), MountOptions.class, problems);
    }

    /** These options, with {@code others} for what they leave unset. */
    public MountOptions over(MountOptions others) {
        return new MountOptions(
                fsType.isEmpty() ? others.fsType : fsType, mountFlags.isEmpty() ? others.mountFlags : mountFlags);
    }

    @Override
    public String toString() {
        return "MountOptions[" + fsType + "]";
    }
}
