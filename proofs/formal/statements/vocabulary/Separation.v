(** Sequences of tokens that are bounded, separated and distinct. *)

From Coq Require Import Reals List Permutation.
From Lemmaformer Require Import Model Lipschitz Magnitude Networks.
Import ListNotations.
Open Scope R_scope.

(** Token k of a sequence, as the list of its d entries, so that tokens can be compared. *)
Definition token (d : nat) (X : mat) (k : nat) : list R := map (column X k) (seq 0 d).

(** The n tokens of a sequence, in order. *)
Definition tokens_of (d n : nat) (X : mat) : list (list R) := map (token d X) (seq 0 n).

(** Every token of the sequence has a length of at most r. *)
Definition short (d n : nat) (r : R) (X : mat) : Prop :=
  forall k, (k < n)%nat -> magnitude d (column X k) <= r.

(** The sequences are tokenwise (r, φ)-separated. *)
Definition separated (d n N : nat) (r phi : R) (X : nat -> mat) : Prop :=
  (forall i, (i < N)%nat -> short d n r (X i)) /\
  forall i j k l, (i < N)%nat -> (j < N)%nat -> (k < n)%nat -> (l < n)%nat ->
    token d (X i) k = token d (X j) l \/ phi <= euclid d (column (X i) k) (column (X j) l).

(** Token k of X and token l of Y are equal, and so are X and Y, up to order. *)
Definition same_context (d n : nat) (X : mat) (k : nat) (Y : mat) (l : nat) : Prop :=
  token d X k = token d Y l /\ Permutation (tokens_of d n X) (tokens_of d n Y).

(** X + E. Tokens count from 0, so token k is moved by 3 (k + 1) r/√d in every entry. *)
Definition encoded (d : nat) (r : R) (X : mat) : mat :=
  fun i k => X i k + 3 * (INR k + 1) * r * / sqrt (INR d).

(** No two of the N sequences are equal. *)
Definition distinct (d n N : nat) (X : nat -> mat) : Prop :=
  forall i j, (i < N)%nat -> (j < N)%nat ->
    (forall k, (k < n)%nat -> token d (X i) k = token d (X j) k) -> i = j.
