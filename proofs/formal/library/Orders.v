(** A small calculus of O(.), so that no proof has to name its constants.

    [for_large P] says that P c holds for every large enough c. Finitely many such facts hold
    together, so a proof gathers what it needs with [large_using], and then takes one c for all.
    [big_O f g] compares two quantities over a family of cases, with one constant for all of them.
    The tactic [orders] proves it term by term, and [O_eventually] hands it to [for_large]. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts.
Open Scope R_scope.

(** * Every large enough constant *)

Definition for_large (P : R -> Prop) : Prop := exists c0, 0 < c0 /\ forall c, c0 <= c -> P c.

(** To prove Q for large c, one may assume any P that is known for large c. *)
Lemma large_using {P Q : R -> Prop} : for_large P -> for_large (fun c => P c -> Q c) -> for_large Q.
Proof.
  intros (a & Ha & HP) (b & Hb & HQ). exists (a + b). split; [lra|].
  intros c Hc. apply HQ, HP; lra.
Qed.

(** The last step: all that was gathered is now assumed. *)
Lemma large_take (P : R -> Prop) : (forall c, 0 < c -> P c) -> for_large P.
Proof. intros H. exists 1. split; [lra|]. intros c Hc. apply H. lra. Qed.

Lemma large_exists (P : R -> Prop) : for_large P -> exists c, 0 < c /\ P c.
Proof. intros (c & Hc & H). exists c. split; [easy|]. apply H, Rle_refl. Qed.

Lemma large_both {I : Type} (P Q : R -> I -> Prop) :
  for_large (fun c => forall i, P c i) -> for_large (fun c => forall i, Q c i) ->
  for_large (fun c => forall i, P c i /\ Q c i).
Proof. intros HP HQ. apply (large_using HP), (large_using HQ), large_take. auto. Qed.

Lemma large_above a : for_large (fun c => a <= c).
Proof. exists (Rabs a + 1). generalize (Rabs_pos a) (Rle_abs a). split; intros; lra. Qed.

(** O(1) + O(g) is O(g), on every scale g that is at least some positive number. *)
Lemma large_absorbs least a k : 0 < least ->
  for_large (fun c => forall g, least <= g -> a + k * g <= c * g).
Proof.
  intros Hleast. apply (large_using (large_above (Rabs a / least + k))), large_take.
  intros c _ Hc g Hg. generalize (Rle_abs a) (Rle_mult_inv_pos _ _ (Rabs_pos a) Hleast).
  assert (E : Rabs a / least * least = Rabs a) by (field; lra).
  fold (Rabs a / least). revert Hc E. generalize (Rabs a / least). intros. nra.
Qed.

(** * Orders *)

Section Orders.
  Context {I : Type}.
  Implicit Types f g h : I -> R.

  (** f is at most a constant times g. The scale g is at least 1, so constants are O(g). *)
  Definition big_O f g : Prop := exists c, 0 < c /\ forall i, f i <= c * g i.
  Definition scale g : Prop := forall i, 1 <= g i.

  Lemma O_refl g : big_O g g.
  Proof. exists 1. split; intros; lra. Qed.

  Lemma O_le f f' g : big_O f' g -> (forall i, f i <= f' i) -> big_O f g.
  Proof. intros (c & Hc & H) L. exists c. split; eauto using Rle_trans. Qed.

  Lemma O_trans f g h : big_O f g -> big_O g h -> big_O f h.
  Proof.
    intros (a & Ha & F) (b & Hb & G). exists (a * b). split; [nra|].
    intros i. specialize (F i). specialize (G i). nra.
  Qed.

  Lemma O_const a g : scale g -> big_O (fun _ => a) g.
  Proof.
    intros G. exists (Rabs a + 1). pose proof (Rabs_pos a). pose proof (Rle_abs a).
    split; [lra|]. intros i. specialize (G i). nra.
  Qed.

  Lemma O_plus f f' g : big_O f g -> big_O f' g -> big_O (fun i => f i + f' i) g.
  Proof.
    intros (a & Ha & F) (b & Hb & F'). exists (a + b). split; [lra|].
    intros i. specialize (F i). specialize (F' i). lra.
  Qed.

  Lemma O_scale a f g : scale g -> 0 <= a -> big_O f g -> big_O (fun i => a * f i) g.
  Proof.
    intros G Ha (c & Hc & F). exists (a * c + 1). split; [nra|].
    intros i. specialize (F i). specialize (G i). nra.
  Qed.

  Lemma O_max f f' g : scale g -> big_O f g -> big_O f' g -> big_O (fun i => Rmax (f i) (f' i)) g.
  Proof.
    intros G (a & Ha & F) (b & Hb & F'). exists (a + b). split; [lra|].
    intros i. specialize (F i). specialize (F' i). specialize (G i). apply Rmax_lub; nra.
  Qed.

  Lemma O_mult f f' g g' : (forall i, 0 <= f i) -> (forall i, 0 <= f' i) ->
    big_O f g -> big_O f' g' -> big_O (fun i => f i * f' i) (fun i => g i * g' i).
  Proof.
    intros P P' (a & Ha & F) (b & Hb & F'). exists (a * b). split; [nra|]. intros i.
    replace (a * b * (g i * g' i)) with (a * g i * (b * g' i)) by ring.
    apply Rmult_le_compat; auto.
  Qed.

  Lemma O_pow k f g :
    (forall i, 0 <= f i) -> big_O f g -> big_O (fun i => f i ^ k) (fun i => g i ^ k).
  Proof.
    intros P H. induction k; simpl; [apply O_refl|]. apply O_mult; auto using pow_le.
  Qed.

  (** Every constant from some point on will do, so finitely many bounds can share one. *)
  Lemma O_eventually f g : scale g -> big_O f g -> for_large (fun c => forall i, f i <= c * g i).
  Proof.
    intros G (c & Hc & F). exists c. split; [easy|].
    intros c' H i. specialize (F i). specialize (G i). nra.
  Qed.
End Orders.

(** Bound a sum of multiples term by term, from the orders that the context knows. *)
Ltac orders :=
  repeat first
    [ assumption | apply O_refl | apply O_plus | apply O_const; [solve [auto]]
    | apply O_scale; [solve [auto] | solve [apply pos_INR | lra] |] | solve [auto] ].
