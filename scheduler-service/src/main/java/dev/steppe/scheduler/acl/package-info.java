/** The routes that manage ACL tokens, policies and roles. */
@NullMarked
package dev.steppe.scheduler.acl;

import org.jspecify.annotations.NullMarked;
