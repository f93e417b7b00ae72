package dev.steppe.model.job.internal;

import dev.steppe.model.Problems;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.Artifact;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The rules for an artifact's source. Values that contain variables are checked by the agent. */
final class ArtifactValidator {
    private static final Pattern GETTER = Pattern.compile("([A-Za-z0-9+]++):(?::|//)");
    private static final Set<String> GETTERS = Set.of("http", "https", "git", "s3");
    private static final Pattern S3_SOURCE = Pattern.compile("s3:.*|[^/:]*s3[^/:]*\\.amazonaws\\.com/.*");
    private static final Set<String> S3_OPTIONS = Set.of(
            "aws_access_key_id",
            "aws_access_key_secret",
            "aws_access_token",
            "region",
            "version",
            "checksum",
            "archive",
            "filename");
    private static final Map<String, Integer> DIGEST_DIGITS =
            Map.of("md5", 32, "sha1", 40, "sha256", 64, "sha512", 128);

    private ArtifactValidator() {}

    static void check(Artifact artifact, Problems here) {
        checkSource(artifact.getterSource(), here.at("GetterSource"));
        String checksum = artifact.getterOptions().get("checksum");
        if (checksum != null && !checksum.contains("${")) {
            checkChecksum(checksum.strip(), here.at("GetterOptions").at("checksum"));
        }
        if (S3_SOURCE.matcher(artifact.getterSource()).matches()) {
            checkS3(artifact, here);
        } else if (!artifact.getterSource().startsWith("${")
                && artifact.getterOptions().keySet().stream().anyMatch(option -> option.startsWith("aws_"))) {
            here.at("GetterOptions").error("S3 credentials need an S3 source; put s3:: before the URL");
        }
    }

    private static void checkS3(Artifact artifact, Problems here) {
        Set<String> options = new TreeSet<>(artifact.getterOptions().keySet());
        String query = artifact.getterSource().replaceFirst("^[^?]*+\\??", "");
        Stream.of(query.split("&", -1))
                .filter(pair -> !pair.isEmpty())
                .forEach(pair -> options.add(pair.split("=", 2)[0]));
        for (String option : options) {
            here.at("GetterOptions")
                    .require(
                            S3_OPTIONS.contains(option),
                            option,
                            option.equals("aws_profile")
                                    ? "the node's own credentials are never used; set aws_access_key_id and aws_access_key_secret"
                                    : "is not an option of an S3 source" + Spelling.didYouMean(option, S3_OPTIONS));
        }
        here.require(
                options.contains("aws_access_key_id") == options.contains("aws_access_key_secret"),
                "GetterOptions",
                "aws_access_key_id and aws_access_key_secret go together");
        if (!options.contains("aws_access_key_id")) {
            here.at("GetterOptions")
                    .warn(
                            "with no aws_access_key_id the bucket must be public: the node's own credentials are never used");
        }
        if (!artifact.getterHeaders().isEmpty()) {
            here.at("GetterHeaders").warn("are not sent to an S3 source");
        }
    }

    private static void checkSource(String source, Problems here) {
        Matcher getter = GETTER.matcher(source);
        if (source.isBlank()) {
            here.error("is missing; an artifact needs a source");
        } else if (getter.lookingAt() && !GETTERS.contains(getter.group(1).toLowerCase(Locale.ROOT))) {
            here.error(Problems.quote(getter.group(1)) + " sources are not supported; use http, https, git or s3");
        } else if (source.startsWith("/") || source.startsWith(".")) {
            here.error("an artifact cannot be a file of the node; use http, https, git or a host volume");
        }
    }

    private static void checkChecksum(String checksum, Problems here) {
        String[] parts = checksum.split(":", 2);
        Integer digits = DIGEST_DIGITS.get(parts[0]);
        if (parts[0].equals("file")) {
            if (!checksum.matches("(?i)file:(s3::)?(https?|s3)://.+")) {
                here.error(
                        "a checksum file must be at an http, https or s3 address, as in file:https://host/SHA256SUMS");
            }
        } else if (parts.length < 2 || digits == null) {
            here.error("must be type:value, where the type is md5, sha1, sha256, sha512 or file");
        } else if (parts[1].length() != digits || !parts[1].chars().allMatch(HexFormat::isHexDigit)) {
            here.error("a " + parts[0] + " checksum has " + digits + " hexadecimal digits");
        }
    }
}
