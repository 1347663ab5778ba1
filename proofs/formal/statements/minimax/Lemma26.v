(** Lemma 26: the mean-value theorem for vector-valued functions, one direction at a time.

    The function need be differentiable only on the segment, so no open set is named. *)

From Coq Require Import Reals.
From Lemmaformer Require Import Model Lengths.
Open Scope R_scope.

(** The function [f], from R^u to R^v, is differentiable at [z], with the Jacobian [J]. *)
Definition has_jacobian (u v : nat) (f : vec -> vec) (z : vec) (J : mat) : Prop :=
  forall e, 0 < e -> exists r, 0 < r /\ forall h, norm2 u h < r ->
  norm2 v (fun i => f (fun k => z k + h k) i - f z i - times u J h i) <= e * norm2 u h.

(** The point that is the share [t] of the way from [x] to [y]. *)
Definition on_segment (x y : vec) (t : R) : vec := fun k => x k + t * (y k - x k).

(** For each direction a, some z on the segment has a^T (f y - f x) = a^T f'(z) (y - x). *)
Definition lemma_26 : Prop :=
  forall (u v : nat) (f : vec -> vec) (f' : vec -> mat) (x y a : vec),
  (forall t, 0 <= t <= 1 -> has_jacobian u v f (on_segment x y t) (f' (on_segment x y t))) ->
  exists t, 0 <= t <= 1 /\
    Sum v (fun i => a i * (f y i - f x i))
    = Sum v (fun i => a i * times u (f' (on_segment x y t)) (fun k => y k - x k) i).
