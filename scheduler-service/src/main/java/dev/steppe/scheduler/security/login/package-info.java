/** Single sign-on: auth methods, binding rules, and the routes that trade an outside identity for an ACL token. */
@NullMarked
package dev.steppe.scheduler.security.login;

import org.jspecify.annotations.NullMarked;
