package dev.steppe.model.mesh;

import dev.steppe.model.Withers;
import dev.steppe.model.version.SinceFeatureVersion;

/**
 * A name in the mesh. It is claimed when its first sidecar gets a certificate.
 *
 * @param virtualAddress what {@code NAME.virtual.consul} resolves to, in {@link #VIRTUAL_NETWORK}
 */
@SinceFeatureVersion(2)
@Withers
public record MeshService(String name, String namespace, String virtualAddress, long modifyIndex)
        implements MeshServiceBuilder.With {
    public static final String VIRTUAL_NETWORK = "240.0.0.0/16";

    public static String virtualAddress(int number) {
        return "240.0." + number / 250 + "." + (number % 250 + 1);
    }
}
