package dev.steppe.agent.hooks.template;

/** A bean that answers some of a task's template queries in the schedulers' place. */
public interface ExternalTemplateSource {
    /** The fetcher of one task, which passes all other queries on to {@code schedulers}. */
    TemplateVariableAndServiceFetcher before(TemplateVariableAndServiceFetcher schedulers);
}
