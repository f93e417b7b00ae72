package dev.steppe.model.version;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * The release that a scheduler, gateway or agent runs, as it tells the others.
 *
 * @param featureVersion the newest feature version that it knows; it knows every earlier one too
 */
public record SoftwareRelease(String name, int featureVersion) {
    /** The release of a member that says nothing. */
    public static final SoftwareRelease FIRST = new SoftwareRelease("first release", FeatureVersions.FIRST);

    /** The build writes the name into the jar's manifest. */
    public static final SoftwareRelease CURRENT = new SoftwareRelease(
            requireNonNullElse(SoftwareRelease.class.getPackage().getImplementationVersion(), "development build"),
            FeatureVersions.CURRENT);

    /** The header in which a gateway gives its release. */
    public static final String HEADER = "X-Steppe-Release";

    /** Reads {@link #text}. Anything else counts as the first release, of which the least is assumed. */
    public static SoftwareRelease parse(@Nullable String text) {
        int slash = text == null ? -1 : text.lastIndexOf('/');
        if (text == null || slash < 0) {
            return FIRST;
        }
        try {
            return new SoftwareRelease(text.substring(0, slash), Integer.parseInt(text.substring(slash + 1)));
        } catch (NumberFormatException _) {
            return FIRST;
        }
    }

    /** Such as {@code 0.2.0/2}. */
    public String text() {
        return name + "/" + featureVersion;
    }
}
