(** The algebra behind the certificate of a compact network. *)

From Coq Require Import Reals Bool.
From Lemmaformer Require Import Model Networks.
Open Scope R_scope.

(** The three rules that remove a neuron. *)
Definition certificate_rewriting : Prop :=
  (forall s, 0 <= s -> hinge s = s /\ hinge (- s) = 0) /\
  forall e, hinge e - hinge (- e) = e /\ hinge e + hinge (- e) = Rabs e.

(** A vote, or one of the two results of comparing two such expressions. *)
Inductive comparisons := Vote (i : nat) | Lower (a b : comparisons) | Upper (a b : comparisons).

(** What their neurons compute from the real votes x. *)
Fixpoint on_reals (x : nat -> R) (w : comparisons) : R :=
  match w with
  | Vote i => x i
  | Lower a b => on_reals x a - hinge (on_reals x a - on_reals x b)
  | Upper a b => on_reals x b + hinge (on_reals x a - on_reals x b)
  end.

(** What the checker computes from votes of 0 and 1. *)
Fixpoint on_bits (x : nat -> bool) (w : comparisons) : bool :=
  match w with
  | Vote i => x i
  | Lower a b => on_bits x a && on_bits x b
  | Upper a b => on_bits x a || on_bits x b
  end.

(** How many of the first n votes are 1. *)
Fixpoint ayes (x : nat -> bool) (n : nat) : nat :=
  match n with O => O | S m => ayes x m + Nat.b2n (x m) end.

(** Comparisons that give the majority of any 2k + 1 bits are good where k + 1 real votes are. *)
Definition certificate_majority : Prop :=
  forall k w, (forall bits, on_bits bits w = true <-> (k < ayes bits (2 * k + 1))%nat) ->
  forall x good f eps, (k < ayes good (2 * k + 1))%nat ->
    (forall i, good i = true -> Rabs (x i - f) <= eps) -> Rabs (on_reals x w - f) <= eps.

(** For any chain of folds h and any weights w, bounds of the terms on their ranges [0, top] add
    up to bounds of the chain's distance from a square. *)
Definition certificate_products : Prop :=
  forall (m : nat) (z : R) (a b c h top w low high : nat -> R),
  h O = Rabs z -> Rabs z <= top O ->
  (forall k, (k < m)%nat ->
     a k <> 0 /\ h (S k) = Rabs (a k * h k + b k) /\ c (S k) = c k / a k ^ 2 /\
     top (S k) = Rmax (Rabs (b k)) (Rabs (a k * top k + b k))) ->
  (forall k u, (k < m)%nat -> 0 <= u <= top k ->
     low k <= (w k + 2 * c k * b k / a k) * u + c (S k) * b k ^ 2 <= high k) ->
  (forall u, 0 <= u <= top m -> low m <= w m * u - c m * u ^ 2 <= high m) ->
  Sum (S m) low <= Sum (S m) (fun k => w k * h k) - c O * z ^ 2 <= Sum (S m) high.
