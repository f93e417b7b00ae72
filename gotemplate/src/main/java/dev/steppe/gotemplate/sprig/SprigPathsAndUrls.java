package dev.steppe.gotemplate.sprig;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.gotemplate.BoundedStringBuilder;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.GoValuePrinter;
import dev.steppe.gotemplate.LosslessUtf8Codec;
import dev.steppe.gotemplate.TextFunctions;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Sprig's functions on the text of paths and URLs. They touch no file and no network. */
final class SprigPathsAndUrls {
    /** From RFC 3986. Java's own parser refuses hosts that Go accepts, such as one with an underscore. */
    private static final Pattern URL = Pattern.compile(
            "(?:(?<scheme>[A-Za-z][\\w+.-]*+):)?(?://(?:(?<userinfo>[^/?#]*)@)?(?<host>[^/?#]*+))?"
                    + "(?<path>[^?#]*+)(?:\\?(?<query>[^#]*+))?(?:#(?<fragment>.*+))?",
            Pattern.DOTALL);

    private SprigPathsAndUrls() {}

    static void addTo(SprigFunctions sprig) {
        sprig.add("base osBase", 1, args -> base(args.text(0)));
        sprig.add(
                "dir osDir",
                1,
                args -> clean(args, args.text(0).substring(0, args.text(0).lastIndexOf('/') + 1)));
        sprig.add("clean osClean", 1, args -> clean(args, args.text(0)));
        sprig.add("ext osExt", 1, args -> {
            int dot = args.text(0).lastIndexOf('.');
            return dot > args.text(0).lastIndexOf('/') ? args.text(0).substring(dot) : "";
        });
        sprig.add("isAbs osIsAbs", 1, args -> args.text(0).startsWith("/"));
        sprig.add("urlParse", 1, SprigPathsAndUrls::parseUrl);
        sprig.add("urlJoin", 1, SprigPathsAndUrls::joinUrl);
    }

    private static String base(String path) {
        String trimmed = StringUtils.stripEnd(path, "/");
        return path.isEmpty() ? "." : trimmed.isEmpty() ? "/" : trimmed.substring(trimmed.lastIndexOf('/') + 1);
    }

    private static String clean(FunctionArguments args, String path) {
        Deque<String> kept = new ArrayDeque<>();
        for (String step : TextFunctions.split(args, "/", path)) {
            if (step.equals("..")
                    && (path.startsWith("/")
                            || !(kept.isEmpty() || kept.getLast().equals("..")))) {
                kept.pollLast();
            } else if (!step.isEmpty() && !step.equals(".")) {
                kept.add(step);
            }
        }
        return (path.startsWith("/") ? "/" : kept.isEmpty() ? "." : "") + String.join("/", kept);
    }

    private static Map<String, String> parseUrl(FunctionArguments args) {
        args.budget().chargeForItems(8 + args.text(0).length() / 2L);
        Matcher url = URL.matcher(args.text(0));
        if (!url.matches()) {
            throw args.error("the text is not a URL");
        }
        Map<String, String> parts = new TreeMap<>();
        url.namedGroups().keySet().forEach(name -> parts.put(name, requireNonNullElse(url.group(name), "")));
        boolean opaque = url.group("scheme") != null && !url.group("path").startsWith("/");
        parts.put("opaque", opaque ? url.group("path") : "");
        parts.put("path", opaque ? "" : unescape(url.group("path")));
        parts.put("fragment", unescape(parts.getOrDefault("fragment", "")));
        parts.put("scheme", parts.getOrDefault("scheme", "").toLowerCase(Locale.ROOT));
        parts.put("hostname", parts.getOrDefault("host", "").replaceAll(":\\d*+$|[\\[\\]]", ""));
        return parts;
    }

    private static String joinUrl(FunctionArguments args) {
        Map<String, ?> parts = args.map(0);
        UnaryOperator<String> part = name -> parts.get(name) == null ? "" : GoValuePrinter.print(parts.get(name));
        String authority = around("", part.apply("userinfo"), "@") + part.apply("host");
        String path = escape(part.apply("path"), "");
        String hierarchy = (part.apply("scheme") + authority).isEmpty() || (authority + path).isEmpty()
                ? path
                : "//" + authority + (path.isEmpty() || path.startsWith("/") ? "" : "/") + path;
        return around("", part.apply("scheme"), ":")
                + (part.apply("opaque").isEmpty() ? hierarchy : part.apply("opaque"))
                + around("?", part.apply("query"), "")
                + around("#", escape(part.apply("fragment"), "?!()*"), "");
    }

    private static String around(String before, String text, String after) {
        return text.isEmpty() ? "" : before + text + after;
    }

    private static String escape(String text, String alsoAllowed) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        String allowed = "-_.~$&+,/:;=@" + alsoAllowed;
        for (byte octet : LosslessUtf8Codec.encode(text)) {
            boolean plain = octet > 0 && (Character.isLetterOrDigit(octet) || allowed.indexOf(octet) >= 0);
            out.add(
                    plain
                            ? Character.toString(octet)
                            : "%" + HexFormat.of().withUpperCase().toHexDigits(octet));
        }
        return out.toString();
    }

    private static String unescape(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.UTF_8);
    }
}
