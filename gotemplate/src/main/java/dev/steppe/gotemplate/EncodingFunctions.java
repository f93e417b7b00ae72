package dev.steppe.gotemplate;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;

/** Functions that turn values into JSON, YAML, Base64, digests and escaped text, and back. */
public final class EncodingFunctions {
    private EncodingFunctions() {}

    static void addTo(FunctionRegistry functions) {
        functions.add("toJSON", 1, args -> JsonCodec.json(args.get(0), false, true));
        functions.add("toJSONPretty", 1, args -> JsonCodec.json(args.get(0), true, true));
        functions.add("toUnescapedJSON", 1, args -> JsonCodec.json(args.get(0), false, false));
        functions.add("toUnescapedJSONPretty", 1, args -> JsonCodec.json(args.get(0), true, false));
        functions.add("toYAML", 1, YamlCodec::write);
        functions.add("parseYAML", 1, YamlCodec::parse);
        functions.add("toTOML", 1, TomlWriter::write);
        functions.add("spew_sdump", 0, TemplateFunction.ANY, SpewDumper::dump);
        functions.alias("spew_sprintf", "printf");
        functions.add("parseJSON", 1, JsonCodec::parseJson);
        functions.add("base64Encode", 1, args -> Base64.getEncoder().encodeToString(bytes(args)));
        functions.add("base64URLEncode", 1, args -> Base64.getUrlEncoder().encodeToString(bytes(args)));
        functions.add("base64Decode", 1, args -> decode(args, Base64.getDecoder()));
        functions.add("base64URLDecode", 1, args -> decode(args, Base64.getUrlDecoder()));
        functions.add("md5sum", 1, args -> digest("MD5", args));
        functions.add("sha256Hex", 1, args -> digest("SHA-256", args));
        functions.add(
                "urlquery",
                1,
                TemplateFunction.ANY,
                args -> URLEncoder.encode(printedAll(args), StandardCharsets.UTF_8)
                        .replace("*", "%2A")
                        .replace("%7E", "~"));
        functions.add("html", 1, TemplateFunction.ANY, EncodingFunctions::html);
        functions.add("js", 1, TemplateFunction.ANY, EncodingFunctions::javaScript);
    }

    private static byte[] bytes(FunctionArguments args) {
        return LosslessUtf8Codec.encode(args.text(0));
    }

    private static String decode(FunctionArguments args, Base64.Decoder decoder) {
        try {
            return LosslessUtf8Codec.decode(decoder.decode(args.text(0).replaceAll("[\r\n]", "")));
        } catch (IllegalArgumentException _) {
            throw args.error("the text is not valid Base64");
        }
    }

    public static String digest(String algorithm, FunctionArguments args) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance(algorithm).digest(bytes(args)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String html(FunctionArguments args) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        printedAll(args)
                .chars()
                .forEach(letter -> out.add(
                        switch (letter) {
                            case '<' -> "&lt;";
                            case '>' -> "&gt;";
                            case '&' -> "&amp;";
                            case '"', '\'' -> "&#" + letter + ";";
                            default -> Character.toString(letter);
                        }));
        return out.toString();
    }

    private static String javaScript(FunctionArguments args) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        printedAll(args)
                .chars()
                .forEach(letter -> out.add(
                        switch (letter) {
                            case '\\', '\'', '"' -> "\\" + (char) letter;
                            default ->
                                Character.isISOControl(letter) || "<>&=\u2028\u2029".indexOf(letter) >= 0
                                        ? "\\u" + HexFormat.of().withUpperCase().toHexDigits((char) letter)
                                        : Character.toString(letter);
                        }));
        return out.toString();
    }

    private static String printedAll(FunctionArguments args) {
        return args.size() == 1 ? args.printed(0) : GoValuePrinter.printAll(args.from(0), false);
    }
}
