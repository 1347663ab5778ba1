(** Random variables that need not be bounded, for Lemmas 22 and 23.

    Law.v gives expectations of bounded functions only. The mean of a nonnegative variable is the
    supremum of its means under caps, as in the usual definition of the integral. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law.
Import ListNotations.
Open Scope R_scope.

(** The largest |x t| over a finite list, and the supremum over a sequence, which may be +∞. *)
Definition largest_size {T : Type} (x : T -> R) (l : list T) : R :=
  fold_right (fun t => Rmax (Rabs (x t))) 0 l.
Definition supremum_size (x : nat -> R) : Rbar := Sup_seq (fun k => Rabs (x k)).

Section Space.
  Context {S : Type} (E : expectation S).

  (** The probability of an event. *)
  Definition chance_of (event : S -> Prop) : R := upper E (fun w => indicator (event w)).

  (** The mean of min(cap, Y). *)
  Definition capped_mean (Y : S -> Rbar) (cap : R) : R :=
    upper E (fun w => real (Rbar_min cap (Y w))).

  (** The mean of a nonnegative Y is at most v; and it is exactly v. *)
  Definition expects_at_most (Y : S -> Rbar) (v : R) : Prop :=
    forall cap, 0 <= cap -> capped_mean Y cap <= v.
  Definition expects (Y : S -> Rbar) (v : R) : Prop :=
    expects_at_most Y v /\ forall v', expects_at_most Y v' -> v <= v'.

  (** If bounded f_k rise to a bounded F, so do their means. The outer integral of every
      probability measure has this property. It is what countable additivity adds to Law.v. *)
  Definition monotone_convergence : Prop :=
    forall (f : nat -> S -> R) F v, (forall k, Law.bounded (f k)) -> Law.bounded F ->
    (forall k w, f k w <= f (k + 1)%nat w) -> (forall w, is_lim_seq (fun k => f k w) (F w)) ->
    (forall k, upper E (f k) <= v) -> upper E F <= v.
End Space.
