package dev.steppe.jobspec.internal.policy;

import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING;
import static dev.steppe.jobspec.internal.mapping.AttributeType.STRING_LIST;

import dev.steppe.jobspec.internal.eval.EvaluationScope;
import dev.steppe.jobspec.internal.eval.ExpressionEvaluator;
import dev.steppe.jobspec.internal.mapping.BlockDecoder;
import dev.steppe.jobspec.internal.mapping.StanzaSchema;
import dev.steppe.jobspec.internal.source.SourceSpan;
import dev.steppe.jobspec.internal.source.SourceText;
import dev.steppe.jobspec.internal.syntax.HclBody;
import dev.steppe.jobspec.internal.syntax.HclDialect;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.model.job.JobKey;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Reads an ACL policy in HCL into JSON. */
public final class HclPolicyReader {
    private static final StanzaSchema LEVEL = StanzaSchema.stanza().required(STRING, "policy");
    private static final StanzaSchema PATH = StanzaSchema.labelled("PathSpec").required(STRING_LIST, "capabilities");

    private static final StanzaSchema POLICY = StanzaSchema.stanza()
            .blockList(
                    "namespace=Namespaces",
                    named().block("variables", StanzaSchema.stanza().blockList("path=Paths", PATH)))
            .blockList("node_pool=NodePools", named())
            .blockList("host_volume=HostVolumes", named())
            .blockList("key=Keys", levelled())
            .blockList("key_prefix=KeyPrefixes", levelled())
            .blockList("service=Services", levelled().optional(STRING, "intentions"))
            .blockList("service_prefix=ServicePrefixes", levelled().optional(STRING, "intentions"))
            .blockList("session=Sessions", levelled())
            .blockList("session_prefix=SessionPrefixes", levelled())
            .block("node", LEVEL)
            .block("agent", LEVEL)
            .block("operator", LEVEL)
            .block("quota", LEVEL)
            .block("plugin", LEVEL);

    private HclPolicyReader() {}

    public static ObjectNode read(SourceText source) {
        HclBody file = HclParser.parseFile(source, source.looksLikeJson() ? HclDialect.JSON : HclDialect.HCL1);
        HclBody body = new HclBody(
                file.items().stream().map(HclPolicyReader::withDefaultLabel).toList());
        HclBody.Block whole = new HclBody.Block(new SourceSpan(source, 0, 0), "policy", List.of(), body);
        return BlockDecoder.decode(whole, POLICY, EvaluationScope.EMPTY, new ExpressionEvaluator(null));
    }

    private static StanzaSchema named() {
        return StanzaSchema.labelled("Name").zeroIfUnset(STRING, "policy").optional(STRING_LIST, "capabilities");
    }

    private static StanzaSchema levelled() {
        return StanzaSchema.labelled("Name").required(STRING, "policy");
    }

    /** A namespace block without a label is about the default namespace. */
    private static HclBody.Item withDefaultLabel(HclBody.Item item) {
        return item instanceof HclBody.Block block
                        && block.name().equals("namespace")
                        && block.labels().isEmpty()
                ? new HclBody.Block(block.span(), block.name(), List.of(JobKey.DEFAULT_NAMESPACE), block.body())
                : item;
    }
}
