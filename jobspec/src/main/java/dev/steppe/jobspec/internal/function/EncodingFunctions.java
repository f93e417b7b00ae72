package dev.steppe.jobspec.internal.function;

import dev.steppe.jobspec.internal.source.HclError;
import dev.steppe.jobspec.internal.source.HclLimits;
import dev.steppe.jobspec.internal.value.HclValue;
import dev.steppe.jobspec.internal.value.JsonValueConverter;
import dev.steppe.jobspec.internal.value.MapValue;
import dev.steppe.jobspec.internal.value.SequenceValue;
import dev.steppe.model.TextDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.dataformat.csv.CsvFactory;

/** Base64, CSV, JSON, URL and YAML encodings. */
final class EncodingFunctions {
    private EncodingFunctions() {}

    static void addTo(FunctionRegistry functions) {
        functions.addText("base64decode", text -> Utf8Codec.decode(fromBase64(text), "the decoded value"));
        functions.addText("base64encode", text -> Base64.getEncoder().encodeToString(Utf8Codec.encode(text)));
        functions.add("csvdecode", 1, args -> fromCsv(chargedInput(args)));
        functions.add("jsondecode", 1, args -> JsonValueConverter.decode(chargedInput(args)));
        functions.addText("jsonencode", 1, args -> JsonValueConverter.encode(args.get(0)));
        functions.addText("urlencode", EncodingFunctions::urlEncode);
        functions.add("yamldecode", 1, args -> YamlReader.read(chargedInput(args), args.budget()));
        functions.addText("yamlencode", 1, args -> YamlWriter.write(args.get(0)));
    }

    static byte[] fromBase64(String text) {
        try {
            return Base64.getDecoder().decode(text.replace("\n", "").replace("\r", ""));
        } catch (IllegalArgumentException _) {
            throw HclError.of("the text is not base64");
        }
    }

    /** Charges before decoding, since text that fails at its very end costs as much as text that succeeds. */
    private static String chargedInput(FunctionArguments args) {
        args.budget().charge(4L * args.text(0).length());
        return TextDecoder.withoutByteOrderMark(args.text(0));
    }

    private static String urlEncode(String text) {
        HclLimits.requireSize(3L * text.length());
        return URLEncoder.encode(text, StandardCharsets.UTF_8)
                .replace("*", "%2A")
                .replace("%7E", "~");
    }

    private static HclValue fromCsv(String text) {
        try (JsonParser parser = new CsvFactory().createParser(ObjectReadContext.empty(), text)) {
            List<String> header = row(parser);
            if (header.isEmpty() || new HashSet<>(header).size() < header.size()) {
                throw HclError.of("the first line must name the columns, each once");
            }
            List<HclValue> rows = new ArrayList<>();
            for (List<String> row = row(parser); !row.isEmpty(); row = row(parser)) {
                rows.add(rowAsObject(header, row, rows.size() + 1));
                HclLimits.requireItems((long) rows.size() * header.size());
            }
            return SequenceValue.list(rows);
        } catch (JacksonException e) {
            throw HclError.of("malformed CSV: " + e.getOriginalMessage());
        }
    }

    /** The next line that is not blank, or no cells at the end. */
    private static List<String> row(JsonParser parser) {
        List<String> cells = new ArrayList<>();
        while (cells.isEmpty() && parser.nextToken() == JsonToken.START_ARRAY) {
            while (parser.nextToken() == JsonToken.VALUE_STRING) {
                cells.add(parser.getString());
                HclLimits.requireItems(cells.size());
            }
            cells.removeIf(cell -> cell.isEmpty() && cells.size() == 1);
        }
        return cells;
    }

    private static HclValue rowAsObject(List<String> header, List<String> row, int number) {
        if (row.size() != header.size()) {
            throw HclError.of(
                    "row %d has %d cells, but the header has %d".formatted(number, row.size(), header.size()));
        }
        Map<String, HclValue> cells = new TreeMap<>();
        IntStream.range(0, row.size()).forEach(at -> cells.put(header.get(at), HclValue.of(row.get(at))));
        return MapValue.object(cells);
    }
}
