(** Lemma 2: three shifted votes close the strips.

    The repair leaves out the printed last strip, k = K. *)

From Coq Require Import Reals List.
From Lemmaformer Require Import Model Networks Lemma01.
Import ListNotations.
Open Scope R_scope.

(** x lies in a strip [(k - delta)/K, k/K), for some k from 1 to K - 1. *)
Definition in_inner_strip (K : nat) (delta x : R) : Prop :=
  exists k, (1 <= k < K)%nat /\ (INR k - delta) / INR K <= x < INR k / INR K.

(** X + t E_i, where the entries of a matrix of n columns are counted row by row. *)
Definition nudged (n i : nat) (t : R) (X : mat) : mat :=
  fun p q => X p q + t * eye (i / n)%nat p * eye (i mod n)%nat q.

(** phi_i: the median network of Lemma 1 has voted on the first i entries. *)
Fixpoint shifted_vote (n : nat) (delta : R) (g : mat -> R) (i : nat) (X : mat) : R :=
  match i with
  | O => g X
  | S j => let phi := shifted_vote n delta g j in
           value median_block [phi (nudged n j (- delta) X); phi X; phi (nudged n j delta X)]
  end.

(** If g is within eps of f off the strips, then phi_dn is within eps + dn omega of f on the whole
    cube. Here omega is the modulus of continuity of f at delta, or any larger number. *)
Definition lemma_2 : Prop :=
  forall (d n K : nat) (f g : mat -> R) (delta eps omega : R),
  (1 <= K)%nat -> 0 < delta <= 1 / (3 * INR K) ->
  (forall X Y, in_cube d n X -> in_cube d n Y -> distance d n X Y <= delta ->
     Rabs (f X - f Y) <= omega) ->
  (forall X, in_cube d n X ->
     (forall p q, (p < d)%nat -> (q < n)%nat -> ~ in_inner_strip K delta (X p q)) ->
     Rabs (g X - f X) <= eps) ->
  forall X, in_cube d n X ->
  Rabs (shifted_vote n delta g (d * n) X - f X) <= eps + INR (d * n) * omega.
