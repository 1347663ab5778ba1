(** The largest of finitely many numbers, means under caps, and the limit over a sequence. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Law Processes RealFacts Expectations.
Import ListNotations.
Open Scope R_scope.

(** * Finitely many numbers *)

Section Largest.
  Context {T : Type} (x : T -> R).

  Lemma largest_nonneg l : 0 <= largest_size x l.
  Proof. induction l; simpl; [lra|]. eapply Rle_trans; [eassumption | apply Rmax_r]. Qed.

  Lemma largest_above l t : In t l -> Rabs (x t) <= largest_size x l.
  Proof.
    induction l as [|s l IH]; [easy|]. intros [-> | later]; [apply Rmax_l|].
    eapply Rle_trans; [now apply IH | apply Rmax_r].
  Qed.

  Lemma largest_le l c : 0 <= c -> (forall t, In t l -> Rabs (x t) <= c) -> largest_size x l <= c.
  Proof. intros Hc. induction l; simpl; intros H; [easy | apply Rmax_lub; auto]. Qed.
End Largest.

(** * A sequence *)

(** The largest size among the first n terms. *)
Definition largest_before (x : nat -> R) (n : nat) : R := largest_size x (seq 0 n).

Lemma largest_rises x n n' : (n <= n')%nat -> largest_before x n <= largest_before x n'.
Proof.
  intros later. apply largest_le; [apply largest_nonneg|]. intros k Hk%in_seq.
  apply largest_above, in_seq. lia.
Qed.

Lemma largest_below_supremum x n : Rbar_le (largest_before x n) (supremum_size x).
Proof.
  assert (term : forall k, Rbar_le (Rabs (x k)) (supremum_size x)).
  { intros k. apply (Sup_seq_minor_le _ _ k), Rbar_le_refl. }
  destruct (supremum_size x) as [s | |]; [|easy | exact (term O)].
  apply largest_le; [apply (Rle_trans _ _ _ (Rabs_pos (x O)) (term O)) | intros k _; apply term].
Qed.

Lemma largest_passes x (c : R) : Rbar_lt c (supremum_size x) -> exists n, c < largest_before x n.
Proof.
  intros [k Hk]%Sup_seq_minor_lt. exists (S k). eapply Rlt_le_trans; [exact Hk|].
  apply largest_above, in_seq. lia.
Qed.

Lemma capped_supremum x (cap : R) : let F := real (Rbar_min cap (supremum_size x)) in
  F <= cap /\ (forall n, Rmin cap (largest_before x n) <= F) /\
  forall c, c < F -> exists n, c < Rmin cap (largest_before x n).
Proof.
  generalize (largest_below_supremum x) (largest_passes x).
  destruct (supremum_size x) as [s | |]; simpl; intros below passes; [| |destruct (below O)].
  - split; [apply Rmin_l | split; [auto using Rle_min_compat_l|]].
    intros c [small [n Hn]%passes]%Rmin_Rgt_l. exists n. now apply Rmin_glb_lt.
  - split; [lra | split; [intros; apply Rmin_l|]].
    intros c small. destruct (passes c I) as [n Hn]. exists n. now apply Rmin_glb_lt.
Qed.

(** * Means *)

Lemma indicator_le (A B : Prop) : (A -> B) -> indicator A <= indicator B.
Proof.
  intros H. destruct (classic A) as [a | a].
  - rewrite !indicator_true; auto using Rle_refl.
  - rewrite (indicator_false _ a). apply indicator_range.
Qed.

Lemma bounded_under_cap {S} (Y : S -> R) cap :
  (forall w, 0 <= Y w) -> Law.bounded (fun w => Rmin cap (Y w)).
Proof.
  intros H. apply (bounded_between _ (Rmin cap 0) cap). intros w.
  split; [now apply Rle_min_compat_l | apply Rmin_l].
Qed.

Section Space.
  Context {S : Type} (E : expectation S).

  Lemma expects_weaken Y v v' : v <= v' -> expects_at_most E Y v -> expects_at_most E Y v'.
  Proof. intros more H cap Hcap. generalize (H cap Hcap). lra. Qed.

  Lemma expects_sum (Y Z Z' : S -> R) v v' :
    (forall w, 0 <= Y w <= Z w + Z' w /\ 0 <= Z w /\ 0 <= Z' w) ->
    expects_at_most E Z v -> expects_at_most E Z' v' -> expects_at_most E Y (v + v').
  Proof.
    intros H first second cap Hcap.
    eapply Rle_trans; [|apply Rplus_le_compat; [apply (first cap Hcap) | apply (second cap Hcap)]].
    apply upper_le_add; try (apply bounded_under_cap; intros; apply H).
    intros w. specialize (H w). simpl. unfold Rmin. repeat destruct Rle_dec; lra.
  Qed.

  Lemma chance_mono (A B : S -> Prop) : (forall w, A w -> B w) -> chance_of E A <= chance_of E B.
  Proof. intros H. apply upper_mono; auto using indicator_le with bounded. Qed.

  Section Limit.
    Hypothesis converges : monotone_convergence E.
    Variable X : S -> nat -> R.

    Lemma mean_of_limit (f : nat -> S -> R) F v : (forall k, Law.bounded (f k)) -> Law.bounded F ->
      (forall k k' w, (k <= k')%nat -> f k w <= f k' w) -> (forall k w, f k w <= F w) ->
      (forall w c, c < F w -> exists k, c < f k w) ->
      (forall k, upper E (f k) <= v) -> upper E F <= v.
    Proof.
      intros Bf BF rises below passes. apply converges; trivial; [intros; apply rises; lia|].
      intros w. apply is_lim_seq_spec. intros [e He].
      destruct (passes w (F w - e)) as [k Hk]; [lra|].
      exists k. intros k' later. generalize (rises k k' w later) (below k' w). simpl.
      split_Rabs; lra.
    Qed.

    (** The supremum has the same bounds on its mean as all the finite maxima together. *)
    Lemma expects_supremum v : expects_at_most E (fun w => supremum_size (X w)) v <->
      forall n, expects_at_most E (fun w => largest_before (X w) n) v.
    Proof.
      assert (Bf : forall cap n, Law.bounded (fun w => Rmin cap (largest_before (X w) n))).
      { intros. apply bounded_under_cap. intros. apply largest_nonneg. }
      assert (BF : forall cap : R,
        Law.bounded (fun w => real (Rbar_min cap (supremum_size (X w))))).
      { intros cap. apply (bounded_between _ (Rmin cap 0) cap). intros w.
        destruct (capped_supremum (X w) cap) as (top & below & _). now split; [apply (below O)|]. }
      split.
      - intros H n cap Hcap. eapply Rle_trans; [|apply (H cap Hcap)].
        apply upper_mono; [apply Bf | apply BF |]. intros w. apply capped_supremum.
      - intros H cap Hcap. apply (mean_of_limit _ _ v (Bf cap) (BF cap)).
        + intros. now apply Rle_min_compat_l, largest_rises.
        + intros. apply capped_supremum.
        + intros w. apply capped_supremum.
        + intros n. now apply H.
    Qed.

    (** If the supremum is above c, then so is some finite maximum. *)
    Lemma chance_supremum (c : R) p :
      (forall n, chance_of E (fun w => c < largest_before (X w) n) <= p) ->
      chance_of E (fun w => Rbar_lt c (supremum_size (X w))) <= p.
    Proof.
      apply (mean_of_limit (fun n w => indicator (c < largest_before (X w) n))); auto with bounded.
      - intros n n' w later%(largest_rises (X w)). apply indicator_le. lra.
      - intros n w. apply indicator_le. intros H.
        apply (Rbar_lt_le_trans c (largest_before (X w) n)); [easy | apply largest_below_supremum].
      - intros w b. destruct (classic (Rbar_lt c (supremum_size (X w)))) as [above | no].
        + destruct (largest_passes _ _ above) as [n Hn]. exists n. now rewrite indicator_true in *.
        + rewrite (indicator_false _ no). exists O. generalize (indicator_range (c < 0)).
          change (largest_before (X w) 0) with 0. lra.
    Qed.
  End Limit.
End Space.
