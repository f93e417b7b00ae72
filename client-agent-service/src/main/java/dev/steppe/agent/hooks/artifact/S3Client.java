package dev.steppe.agent.hooks.artifact;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.model.Problems;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.codec.digest.HmacUtils;
import org.springframework.web.util.UriUtils;
import org.w3c.dom.Document;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * Reads and lists the objects of an S3-compatible store, with requests signed by AWS's Signature Version 4. The keys are
 * those that the job gives, or none: the agent's own would let every job read what the node may.
 */
final class S3Client {
    /** Amazon's hosts name the region, and may name the bucket. Anywhere else, the path starts with the bucket. */
    private static final Pattern AMAZON_HOST = Pattern.compile(
            "(?:(?<bucket>.+)\\.)?s3(?:\\.dualstack)?(?:[.-](?<region>[a-z0-9-]+))?\\.amazonaws\\.com(?:\\.cn)?");

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final int MAX_LISTING_BYTES = 8 * 1024 * 1024;

    private final HttpArtifactDownloader http;
    private final ParsedArtifactUrl source;
    private final String host;
    private final String region;
    private final String bucketPath;
    private final String key;

    /** One page of a listing. {@code next} asks for the page after it, and is empty on the last. */
    record Page(List<String> keys, String next) {}

    S3Client(HttpArtifactDownloader http, ParsedArtifactUrl source) throws IOException {
        this.http = http;
        this.source = source;
        URI url = source.url();
        boolean usualPort =
                url.getPort() < 0 || url.getPort() == (url.getScheme().equalsIgnoreCase("https") ? 443 : 80);
        this.host = url.getHost() + (usualPort ? "" : ":" + url.getPort());
        Matcher amazon = AMAZON_HOST.matcher(url.getHost());
        boolean isAmazon = amazon.matches();
        this.region = source.options()
                .getOrDefault("region", requireNonNullElse(isAmazon ? amazon.group("region") : null, "us-east-1"));
        boolean bucketInHost = isAmazon && amazon.group("bucket") != null;
        String path = bucketInHost ? url.getPath() : url.getPath().replaceFirst("^/[^/]+$", "$0/");
        int keyStart = path.indexOf('/', bucketInHost ? 0 : 1) + 1;
        if (keyStart == 0) {
            throw new IOException("an S3 source is of the form s3::https://host/bucket/key");
        }
        this.bucketPath = path.substring(0, keyStart);
        this.key = path.substring(keyStart);
    }

    /** The key, or the prefix, that the source names. */
    String key() {
        return key;
    }

    InputStream open(String objectKey) throws IOException, InterruptedException {
        String version = source.option("version");
        return get(bucketPath + objectKey, version.isEmpty() ? Map.of() : Map.of("versionId", version));
    }

    Page list(String prefix, String token) throws IOException, InterruptedException {
        Map<String, String> query = new HashMap<>(Map.of("list-type", "2", "prefix", prefix));
        if (!token.isEmpty()) {
            query.put("continuation-token", token);
        }
        try (InputStream in = get(bucketPath, query)) {
            DocumentBuilderFactory parsers = DocumentBuilderFactory.newDefaultInstance();
            parsers.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
            DocumentBuilder parser = parsers.newDocumentBuilder();
            parser.setErrorHandler(new DefaultHandler());
            Document listing = parser.parse(new ByteArrayInputStream(in.readNBytes(MAX_LISTING_BYTES)));
            return new Page(texts(listing, "Key"), String.join("", texts(listing, "NextContinuationToken")));
        } catch (ParserConfigurationException | SAXException e) {
            throw new IOException("the server's list of objects is not S3's", e);
        }
    }

    private static List<String> texts(Document document, String tag) {
        NodeList found = document.getElementsByTagName(tag);
        return IntStream.range(0, found.getLength())
                .mapToObj(i -> found.item(i).getTextContent())
                .toList();
    }

    private InputStream get(String path, Map<String, String> parameters) throws IOException, InterruptedException {
        String encodedPath = encode(path).replace("%2F", "/");
        String query = new TreeMap<>(parameters)
                .entrySet().stream()
                        .map(parameter -> parameter.getKey() + "=" + encode(parameter.getValue()))
                        .collect(Collectors.joining("&"));
        URI url = URI.create(
                source.url().getScheme() + "://" + host + encodedPath + (query.isEmpty() ? "" : "?" + query));
        boolean anonymous = source.option("aws_access_key_id").isEmpty();
        try {
            return http.open(url, anonymous ? Map.of() : signedHeaders(encodedPath, query));
        } catch (HttpArtifactDownloader.BadStatusException e) {
            if (e.status == 404 || e.status >= 500) {
                throw e;
            }
            throw new IOException(
                    e.getMessage()
                            + (anonymous
                                    ? "; if the bucket is private, set the options aws_access_key_id and aws_access_key_secret"
                                    : "; check the keys, their rights, and that the bucket's region is "
                                            + Problems.quote(region)),
                    e);
        }
    }

    private Map<String, String> signedHeaders(String path, String query) {
        String time = TIME.format(Instant.now());
        String noBody = DigestUtils.sha256Hex("");
        SortedMap<String, String> headers =
                new TreeMap<>(Map.of("host", host, "x-amz-content-sha256", noBody, "x-amz-date", time));
        if (!source.option("aws_access_token").isEmpty()) {
            headers.put("x-amz-security-token", source.option("aws_access_token"));
        }
        String names = String.join(";", headers.keySet());
        StringBuilder lines = new StringBuilder();
        headers.forEach(
                (name, value) -> lines.append(name).append(':').append(value).append('\n'));
        String request = String.join("\n", "GET", path, query, lines, names, noBody);
        List<String> steps = List.of(time.substring(0, 8), region, "s3", "aws4_request");
        String scope = String.join("/", steps);
        byte[] signingKey = ("AWS4" + source.option("aws_access_key_secret")).getBytes(StandardCharsets.UTF_8);
        for (String step : steps) {
            signingKey = new HmacUtils("HmacSHA256", signingKey).hmac(step);
        }
        String signature = new HmacUtils("HmacSHA256", signingKey)
                .hmacHex(String.join("\n", "AWS4-HMAC-SHA256", time, scope, DigestUtils.sha256Hex(request)));
        headers.put(
                "authorization",
                "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%s"
                        .formatted(source.option("aws_access_key_id"), scope, names, signature));
        headers.remove("host"); // The HTTP client sets it.
        return headers;
    }

    private static String encode(String text) {
        return UriUtils.encode(text, StandardCharsets.UTF_8);
    }
}
