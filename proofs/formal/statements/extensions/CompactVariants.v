(** Two variants of the theorem with one attention layer, which is stated in Theorems.v. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Theorems.
Import ListNotations.
Open Scope R_scope.

(** [one_attention_layer], with every weight counted, and with the sizes that do not grow. *)
Definition one_attention_layer_dense : Prop :=
  forall (d n s : nat) (lambda M : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let gamma := INR s + lambda in
  exists c, 0 < c /\
  forall eps f, 0 < eps < 1 -> holder_ball d n s lambda M f ->
  exists T, well_formed d n T /\
    uniform_error_le d n T f eps /\
    one_uniform_head T /\
    count (weights T) <= c * power (1 / eps) (INR (d * n) / gamma) /\
    INR (total_depth T) <= c * (1 + ln (1 / eps)) /\
    bounded_by (weights T) (c * power (1 / eps) (1 / gamma)) /\
    attention_sizes T = [(1, d * n)]%nat /\
    dimension_vector T = [d; d + n + 1; S (2 * (d * n)); d]%nat.

(** The depth need not grow either. *)
Definition constant_depth_approximation : Prop :=
  forall (d n s : nat) (lambda M : R),
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda <= 1 -> 0 <= M ->
  let gamma := INR s + lambda in
  exists c, 0 < c /\
  forall eps f, 0 < eps < 1 -> holder_ball d n s lambda M f ->
  exists T, well_formed d n T /\ uniform_error_le d n T f eps /\ one_uniform_head T /\
    count (weights T) <= c * power (1 / eps) (INR (d * n) / gamma) /\
    INR (total_depth T) <= c /\
    bounded_by (weights T) (c * power (1 / eps) (1 / gamma)) /\
    attention_sizes T = [(1, d * n)]%nat /\
    dimension_vector T = [d; d + n + 1; S (2 * (d * n)); d]%nat.
