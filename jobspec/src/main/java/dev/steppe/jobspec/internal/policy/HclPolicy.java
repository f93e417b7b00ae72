package dev.steppe.jobspec.internal.policy;

import static dev.steppe.jobspec.internal.mapping.Form.TEXT;
import static dev.steppe.jobspec.internal.mapping.Form.TEXTS;

import dev.steppe.jobspec.internal.eval.Evaluator;
import dev.steppe.jobspec.internal.eval.Scope;
import dev.steppe.jobspec.internal.mapping.Decoder;
import dev.steppe.jobspec.internal.mapping.Stanza;
import dev.steppe.jobspec.internal.source.Source;
import dev.steppe.jobspec.internal.source.Span;
import dev.steppe.jobspec.internal.syntax.Body;
import dev.steppe.jobspec.internal.syntax.Dialect;
import dev.steppe.jobspec.internal.syntax.HclParser;
import dev.steppe.model.job.JobKey;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** An ACL policy in HCL, from its text to JSON. */
public final class HclPolicy {
    private static final Stanza LEVEL = Stanza.stanza().required(TEXT, "policy");
    private static final Stanza PATH = Stanza.labelled("PathSpec").required(TEXTS, "capabilities");

    private static final Stanza POLICY = Stanza.stanza()
            .list(
                    "namespace=Namespaces",
                    named().one("variables", Stanza.stanza().list("path=Paths", PATH)))
            .list("node_pool=NodePools", named())
            .list("host_volume=HostVolumes", named())
            .one("node", LEVEL)
            .one("agent", LEVEL)
            .one("operator", LEVEL)
            .one("quota", LEVEL)
            .one("plugin", LEVEL);

    private HclPolicy() {}

    public static ObjectNode read(Source source) {
        Body file = HclParser.parseFile(source, source.looksLikeJson() ? Dialect.JSON : Dialect.HCL1);
        Body body = new Body(file.items().stream().map(HclPolicy::labelled).toList());
        Body.Block whole = new Body.Block(new Span(source, 0, 0), "policy", List.of(), body);
        return Decoder.decode(whole, POLICY, Scope.EMPTY, new Evaluator(null));
    }

    private static Stanza named() {
        return Stanza.labelled("Name").plain(TEXT, "policy").optional(TEXTS, "capabilities");
    }

    /** A namespace block without a label is about the default namespace. */
    private static Body.Item labelled(Body.Item item) {
        return item instanceof Body.Block block
                        && block.name().equals("namespace")
                        && block.labels().isEmpty()
                ? new Body.Block(block.span(), block.name(), List.of(JobKey.DEFAULT_NAMESPACE), block.body())
                : item;
    }
}
