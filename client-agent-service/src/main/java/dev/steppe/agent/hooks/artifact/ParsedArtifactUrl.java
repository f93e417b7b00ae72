package dev.steppe.agent.hooks.artifact;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An artifact's address, taken apart: {@code git::https://host/repo//sub/dir?ref=v1}.
 *
 * @param url without the options that are meant for the agent
 * @param subdirectory the only part of an archive or repository to keep, or empty
 */
record ParsedArtifactUrl(Getter getter, URI url, String subdirectory, Map<String, String> options) {
    enum Getter {
        HTTP,
        GIT,
        S3
    }

    private static final Set<String> AGENT_OPTIONS = Set.of("checksum", "archive", "filename");
    private static final Pattern PARTS =
            Pattern.compile("(?:(\\w+)::)?(\\w+://)?([^?#]*?)(?://([^?#]*))?(?:\\?([^#]*))?(?:#.*)?");
    private static final Pattern SCP_STYLE = Pattern.compile("([\\w.-]+@[\\w.-]+):/?(.*)");
    private static final Pattern GIT_HOST =
            Pattern.compile("((?:github\\.com|gitlab\\.com|bitbucket\\.org)/[^/]+/[^/]+)/?(.*)");

    private static final Pattern S3_HOST = Pattern.compile("(?:[^/:]+\\.)?s3(?:[.-][a-z0-9-]+)?\\.amazonaws\\.com/.*");

    static ParsedArtifactUrl parse(String text, Map<String, String> jobOptions) throws IOException {
        Matcher parts = PARTS.matcher(text.strip());
        if (!parts.matches()) {
            throw new IOException("the source is not a URL");
        }
        String forced = requireNonNullElse(parts.group(1), "");
        String address = requireNonNullElse(parts.group(2), "") + parts.group(3);
        String subdirectory = requireNonNullElse(parts.group(4), "");
        boolean git = forced.equals("git") || address.startsWith("git://");
        Matcher scp = SCP_STYLE.matcher(address);
        Matcher knownHost = GIT_HOST.matcher(address);
        if (scp.matches()) {
            git = true;
            address = "ssh://" + scp.group(1) + "/" + scp.group(2);
        } else if (knownHost.matches()) {
            git = true;
            address = "https://" + knownHost.group(1);
            subdirectory = subdirectory.isEmpty() ? knownHost.group(2) : subdirectory;
        }
        boolean s3 = forced.equals("s3");
        if (!git && (address.startsWith("s3://") || S3_HOST.matcher(address).matches())) {
            s3 = true;
            address = "https://" + address.replaceFirst("^s3://", "");
        }
        Set<String> schemes = git ? Set.of("http", "https", "ssh", "git") : Set.of("http", "https");
        if (!Set.of("", "git", "http", "https", "s3").contains(forced)
                || !schemes.contains(address.replaceFirst("://.*", "").toLowerCase(Locale.ROOT))) {
            throw new IOException("only http, https, git and s3 sources are supported");
        }
        try {
            Getter getter = git ? Getter.GIT : s3 ? Getter.S3 : Getter.HTTP;
            return withOptions(getter, address, subdirectory, requireNonNullElse(parts.group(5), ""), jobOptions);
        } catch (URISyntaxException | IllegalArgumentException _) {
            // The parser's message would show any password.
            throw new IOException(
                    "the source is not a valid URL; look for an unknown ${variable} or a bad percent escape");
        }
    }

    /** The query is passed on as it was written, since it may be signed. */
    private static ParsedArtifactUrl withOptions(
            Getter getter, String address, String subdirectory, String query, Map<String, String> jobOptions)
            throws URISyntaxException, IOException {
        List<String> pairs = new ArrayList<>(List.of(query.split("&", -1)));
        pairs.removeIf(String::isEmpty);
        jobOptions.forEach((name, value) -> pairs.add(URLEncoder.encode(name, StandardCharsets.UTF_8) + "="
                + URLEncoder.encode(value, StandardCharsets.UTF_8)));
        Map<String, String> options = new HashMap<>();
        StringJoiner forwardedQuery = new StringJoiner("&", "?", "").setEmptyValue("");
        for (String pair : pairs) {
            String[] nameAndValue = pair.split("=", 2);
            if (getter != Getter.HTTP || AGENT_OPTIONS.contains(nameAndValue[0])) {
                options.put(
                        nameAndValue[0],
                        nameAndValue.length == 2 ? URLDecoder.decode(nameAndValue[1], StandardCharsets.UTF_8) : "");
            } else {
                forwardedQuery.add(pair);
            }
        }
        if (getter == Getter.HTTP && forwardedQuery.toString().matches(".*[?&]aws_(access_key|profile).*")) {
            throw new IOException("S3 credentials need an S3 source; put s3:: before the URL");
        }
        URI url = new URI((address + forwardedQuery).replace(" ", "%20"));
        if (url.getHost() == null) {
            throw new URISyntaxException("", "no host");
        }
        return new ParsedArtifactUrl(getter, url, subdirectory, options);
    }

    boolean git() {
        return getter == Getter.GIT;
    }

    String option(String name) {
        return options.getOrDefault(name, "");
    }

    String fileName() {
        String path = url.getPath();
        return options.getOrDefault("filename", path.substring(path.lastIndexOf('/') + 1));
    }

    /** Without credentials or the query, which may hold a key. */
    @Override
    public String toString() {
        return url.getScheme() + "://" + url.getHost() + (url.getPort() < 0 ? "" : ":" + url.getPort())
                + url.getRawPath();
    }
}
