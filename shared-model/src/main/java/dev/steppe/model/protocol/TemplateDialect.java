package dev.steppe.model.protocol;

import com.google.re2j.Pattern;
import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.TemplateLimitsAndHints;
import dev.steppe.model.Problems;
import dev.steppe.model.Refusal;
import dev.steppe.model.Regexps;
import dev.steppe.model.Spelling;
import dev.steppe.model.job.UnsupportedFunctions;
import dev.steppe.model.json.Json;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The template language as jobs have it: the names of its functions, and the same regular expressions, JSON limits and
 * spelling hints that the rest of a job gets. Validation parses with the names alone, so that it loads no function.
 *
 * <p>To add a function, register it in the agent's {@code TemplateRenderer}, list it here, and take it out of
 * {@link UnsupportedFunctions}.
 */
public final class TemplateDialect implements TemplateLimitsAndHints {
    private static final String OF_THE_AGENT = """
            datacenters env envOrDefault file key keyExists keyOrDefault ls mustEnv node nodes nomadService
            nomadServices nomadVar
            nomadVarExists nomadVarList nomadVarListSafe safeLs safeTree service services sockaddr tree
            pkiCert secret secrets
            """;

    private static final String STANDARD = """
            add and base64Decode base64Encode base64URLDecode base64URLEncode byKey byMeta byTag contains containsAll
            containsAny containsNone containsNotAll divide eq executeTemplate explode explodeMap ge gt html in indent
            index join js le len loop lt maximum md5sum mergeMap mergeMapWithOverride minimum modulo multiply ne not
            or parseBool parseFloat parseInt parseJSON parseUint parseYAML print printf println regexMatch
            regexReplaceAll replaceAll scratch sha256Hex slice spew_sdump spew_sprintf split splitToMap subtract
            timestamp toJSON toJSONPretty toLower toTitle toTOML toUnescapedJSON toUnescapedJSONPretty toUpper toYAML
            trim trimPrefix trimSpace trimSuffix urlquery
            """;

    private static final String SPRIG = """
            abbrev abbrevboth add add1 add1f addf adler32sum ago all any append atoi b32dec b32enc b64dec b64enc base
            bcrypt biggest buildCustomCert camelcase cat ceil chunk clean coalesce compact concat contains date
            date_in_zone date_modify dateInZone dateModify decryptAES deepCopy deepEqual default derivePassword dict
            dig dir div divf duration durationRound empty encryptAES env expandenv ext fail first float64 floor
            fromJson genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert
            genSignedCertWithKey get getHostByName has hasKey hasPrefix hasSuffix hello htmlDate htmlDateInZone
            htpasswd indent initial initials int int64 isAbs join kebabcase keys kindIs kindOf last list lower max
            maxf merge mergeOverwrite min minf mod mul mulf must_date_modify mustAppend mustChunk mustCompact
            mustDateModify mustDeepCopy mustFirst mustFromJson mustHas mustInitial mustLast mustMerge
            mustMergeOverwrite mustPrepend mustPush mustRegexFind mustRegexFindAll mustRegexMatch mustRegexReplaceAll
            mustRegexReplaceAllLiteral mustRegexSplit mustRest mustReverse mustSlice mustToDate mustToJson
            mustToPrettyJson mustToRawJson mustUniq mustWithout nindent nospace now omit osBase osClean osDir osExt
            osIsAbs pick pluck plural prepend push quote randAlpha randAlphaNum randAscii randBytes randInt
            randNumeric regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll regexReplaceAllLiteral
            regexSplit repeat replace rest reverse round semver semverCompare seq set sha1sum sha256sum shuffle slice
            snakecase sortAlpha split splitList splitn squote sub subf substr swapcase ternary title toDate toDecimal
            toJson toPrettyJson toRawJson toString toStrings trim trimAll trimall trimPrefix trimSuffix trunc tuple
            typeIs typeIsLike typeOf uniq unixEpoch unset until untilStep untitle upper urlJoin urlParse uuidv4 values
            without wrap wrapWith
            """;

    public static final Set<String> FUNCTIONS = Stream.concat(
                    words(OF_THE_AGENT + STANDARD), words(SPRIG).map("sprig_"::concat))
            .collect(Collectors.toUnmodifiableSet());

    /** The first mistake that can be seen without rendering. */
    public static Optional<TemplateException> findMistake(String source, String leftDelimiter, String rightDelimiter) {
        try {
            GoTemplate.check(source, leftDelimiter, rightDelimiter, FUNCTIONS, new TemplateDialect());
            return Optional.empty();
        } catch (TemplateException e) {
            return Optional.of(e);
        }
    }

    private static Stream<String> words(String text) {
        return Stream.of(text.strip().split("\\s+", -1));
    }

    @Override
    public Pattern compileRegex(String expression) {
        return Regexps.compile(expression);
    }

    @Override
    public Optional<JsonNode> parseJson(String text) {
        try {
            return Optional.of(Json.parse(text.getBytes(StandardCharsets.UTF_8)));
        } catch (Refusal _) {
            return Optional.empty();
        }
    }

    @Override
    public String didYouMean(String typed, Collection<String> known) {
        return Spelling.didYouMean(typed, known);
    }

    @Override
    public Optional<String> whyUnsupported(String function) {
        return UnsupportedFunctions.reason(function)
                .or(() -> Optional.of("sprig_" + function)
                        .filter(FUNCTIONS::contains)
                        .map(name -> "function %s not defined; did you mean %s?"
                                .formatted(Problems.quote(function), Problems.quote(name))));
    }
}
